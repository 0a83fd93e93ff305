"""The monitor cases that a judge got wrong, and the regression goldens made of them."""

from django.db import transaction

from accounts import audit
from accounts.models import Member, Project, User
from adjudication.gold import gold_for
from goldens.batches.report_types import MissedCase
from goldens.models import RegressionGolden, Release
from goldsmith_core.errors import Refused
from labeling.models.cases import Batch, Split
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.scored_gold import ScoredGoldSet, within_batch
from metrics.report.errors import describe_errors, error_cases
from metrics.stats.thresholds import passes


def missed_cases(scored_gold: ScoredGoldSet, batch: Batch | None) -> list[int]:
    """The newest batch first, and within one the false passes first."""
    monitored = [each.id for each in scored_gold.gold_set.batches if each.monitor]
    batches = [batch] if batch else Batch.objects.filter(pk__in=monitored).order_by("-pk")
    threshold = threshold_of(scored_gold.judge)
    return [c for each in batches for c in error_cases(within_batch(scored_gold, each), threshold)]


def describe_missed(
    scored_gold: ScoredGoldSet, viewer: Member | None, case_ids: list[int]
) -> list[MissedCase]:
    kept = regression_goldens(scored_gold.judge.project, scored_gold.judge.slug)
    rows = describe_errors(scored_gold, viewer, case_ids)
    return [{**row, "regression_golden": row["id"] in kept} for row in rows]


def regression_goldens(project: Project, metric: str) -> set[int]:
    own = RegressionGolden.objects.filter(case__project=project, metric=metric)
    return set(own.values_list("case", flat=True))


def misjudged(scored_gold: ScoredGoldSet, threshold: float, case_id: int) -> str | None:
    """ "false_pass" or "false_fail", if the judge is known to get this case wrong."""
    gold, score = scored_gold.gold_set.gold.get(case_id), scored_gold.scores.get(case_id)
    if gold is None or score is None or passes(score, threshold) == gold.acceptable:
        return None
    return "false_fail" if gold.acceptable else "false_pass"


@transaction.atomic
def set_regression_golden(release: Release, key: str, actor: User | None, *, keep: bool) -> None:
    """It takes effect in the next release."""
    project, metric = release.project, release.metric
    case = project.cases.filter(key=key, split=Split.MONITOR, erased_at=None).first()
    if case is None:
        raise Refused(f"{project.slug} has no monitor case {key!r}.")
    if not keep:
        RegressionGolden.objects.filter(case=case, metric=metric).delete()
    elif case.pk in gold_for(release.judge.rubric):
        RegressionGolden.objects.get_or_create(case=case, metric=metric)
    else:
        raise Refused(f"{key} has no verdict under {release.judge.rubric} yet.")
    did = "added a regression golden" if keep else "removed a regression golden"
    audit.record(project, actor, did, f"{key}, for {metric}")
