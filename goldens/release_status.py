"""Where a release stands today."""

from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import QuerySet

from accounts.models import Project
from goldens.models import Recheck, Release
from metrics.calibration.held_out.verdicts import verdict_on
from metrics.calibration.limits import in_words
from metrics.calibration.scored_gold import ScoredGoldSet, scored_gold_of
from metrics.judge.models import Judge
from metrics.stats.thresholds import Limits

# To calibrate the same version again would only reuse the scores from before the drift.
AFTER_DRIFT = "Calibrate a new version of the judge, or re-check it once its model is as it was."


def releases_of(project: Project, metric: str) -> QuerySet[Release]:
    return project.releases.filter(metric=metric).defer("archive", "cases").order_by("version")


def drifts_in(project: Project) -> dict[str, datetime]:
    """When a judge was last re-checked, if the last re-check that reached it found drift.

    By hash: another version with the same definition reuses the scores from before the drift.
    """
    concluded = Recheck.objects.filter(
        release__project=project, state__in=(Recheck.State.STEADY, Recheck.State.DRIFTED)
    )
    rows = concluded.order_by("pk").values_list("release__judge__hash", "state", "created_at")
    last = {judge: (state, at) for judge, state, at in rows}
    return {judge: at for judge, (state, at) in last.items() if state == Recheck.State.DRIFTED}


def drifted(judge: Judge) -> list[str]:
    """As a clause, if it has."""
    at = drifts_in(judge.project).get(judge.hash)
    return [f"the judge drifted in its re-check of {at:%Y-%m-%d}"] if at else []


class Status(NamedTuple):
    """What has happened in the project that the frozen folder cannot know of, as clauses."""

    changes: list[str]
    revoked: str  # why it is verified no more, if it was; also among the changes


def status_of(release: Release, scored_gold: ScoredGoldSet | None = None) -> Status:
    """`tuning` is that of the release's judge, for a caller who has read it already."""
    verdict = verdict_on(release.calibration, scored_gold or scored_gold_of(release.judge))
    erased = "a case in it was erased" if release.withdrawn else ""
    changes = [verdict.revoked, *verdict.changes, *drifted(release.judge), erased]
    revoked = verdict.revoked if release.contract["calibration"]["verified"] else ""
    return Status(list(dict.fromkeys(filter(None, changes))), revoked)


def describe_release(release: Release, revoked: str = "") -> dict[str, Any]:
    """`revoked` is from `status_of`, which reads all the gold."""
    calibration = release.contract["calibration"]
    revoked = revoked if calibration["verified"] else ""
    no_more = (
        f"Verified no more for limits of {in_words(Limits(**calibration['limits']))}: {revoked}. "
        "Release again, so that the gate in CI knows it too."
    )
    allowed = timedelta(days=release.contract["max_age_days"])
    good_until = date.fromisoformat(calibration["confirmed_on"]) + allowed
    return {
        "metric": release.metric,
        "version": release.version,
        "judge": f"{release.metric}@{release.contract['metric_version']}",
        "threshold": release.contract["threshold"],
        "verified": calibration["verified"] and not revoked,
        "revoked": bool(revoked),
        "verdict": no_more if revoked else calibration["verdict"],
        "baseline_pass_rate": release.contract["baseline_pass_rate"],
        "good_until": good_until,
        "expired": datetime.now(UTC).date() > good_until,
        "withdrawn": release.withdrawn,
        "reason": release.reason,
        "created_at": release.created_at,
    }
