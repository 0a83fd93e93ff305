"""Scoring a release's `tune` goldens again, to see whether the judge has drifted.

They are scored as copies, because a case's own score is final and would only be reused.
"""

import json
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from goldens.models import Move, Recheck, Release
from goldens.release_folder.archive import unpacked
from goldens.releases.making import archive_of
from goldens.releases.status import drifted, releases_of
from goldens.report_types import RecheckSummary
from goldens.runtime.chance import FALSE_ALARMS
from goldens.runtime.comparisons import drift
from goldens.stages import WATCHED
from goldsmith_core.errors import Refused
from labeling.cases.content import FIELDS
from metrics.calibration.report_types import StoredErrorRates
from metrics.judge.engine.reading import passes
from metrics.runs import runs
from metrics.runs.models import Copy, Run
from metrics.runs.scores import scores_of
from metrics.stats.figures import plain
from metrics.stats.rates import grouped_rate

State = Recheck.State
AFTER_A_FAILURE = timedelta(days=1)
# The significance level after drift was found. At the usual level, half of all re-checks would
# miss a drift that was only just detected. At this level the judge must recover about halfway.
LEVEL_AFTER_DRIFT = 0.2


def rechecks_of(project: Project, metric: str) -> QuerySet[Recheck]:
    own = Recheck.objects.filter(release__project=project, release__metric=metric)
    return (
        own.select_related("release")
        .defer("copies", "release__archive", "release__cases")
        .order_by("pk")
    )


def _frozen(release: Release) -> tuple[dict[str, Any], dict[str, Any]]:
    files = unpacked(archive_of(release), "judge.json", "goldens.json")
    goldens = {golden["name"]: golden for golden in json.loads(files["goldens.json"])}
    return json.loads(files["judge.json"]), goldens


@transaction.atomic
def start(project: Project, metric: str, actor: User | None) -> Recheck:
    lock_project(project)
    if running := rechecks_of(project, metric).filter(state=State.RUNNING).first():
        return running
    release = releases_of(project, metric).last()
    if release is None:
        raise Refused(f"{metric} has no release to re-check. Make one first.")
    plan, goldens = _frozen(release)
    names = [golden["golden"] for golden in plan["tune"]]
    if not names:
        raise Refused(f"Release {release.version} has no scored tune golden.")
    contents = ({k: v for k, v in goldens[name].items() if k in FIELDS} for name in names)
    copies = Copy.objects.bulk_create([Copy(project=project, content=c) for c in contents], 500)
    ids = [copy.pk for copy in copies]
    run = runs.start_run(release.judge, actor, purpose=runs.RECHECK, copies=ids)
    return release.rechecks.create(run=run, copies=dict(zip(names, ids, strict=True)))


def run_schedule() -> None:
    """Conclude the re-checks whose runs have ended, and start those that are due."""
    conclude_ended()
    last = Move.objects.values("project", "metric").annotate(last=Max("pk")).values("last")
    for watched in Move.objects.filter(pk__in=last, stage__in=WATCHED).select_related("project"):
        if _is_due(watched):
            _start_if_due(watched)


def _is_due(watched: Move) -> bool:
    last = rechecks_of(watched.project, watched.metric).last()
    if last is None:
        return True
    pause = AFTER_A_FAILURE if last.state == State.FAILED else timedelta(days=watched.every_days)
    return last.state != State.RUNNING and last.created_at + pause <= timezone.now()


@transaction.atomic
def _start_if_due(watched: Move) -> None:
    lock_project(watched.project)
    try:
        if _is_due(watched):
            start(watched.project, watched.metric, None)
    except Refused as refusal:
        release = releases_of(watched.project, watched.metric).latest("version")
        release.rechecks.create(state=State.FAILED, finding=str(refusal))


def conclude_ended() -> None:
    ended = Recheck.objects.filter(state=State.RUNNING).exclude(run__state=Run.State.RUNNING)
    for pk in ended.values_list("pk", flat=True):
        with transaction.atomic():
            for recheck in Recheck.objects.select_for_update().filter(pk=pk, state=State.RUNNING):
                _conclude(recheck)


def _conclude(recheck: Recheck) -> None:
    release, run = recheck.release, recheck.run
    assert run
    scores = scores_of(release.judge, of="copy").scored
    threshold = release.contract["threshold"]
    passed = {n: passes(scores[c], threshold) for n, c in recheck.copies.items() if c in scores}
    missing = len(recheck.copies) - len(passed)
    # With over a tenth of the scores missing, "no drift" would be unreliable.
    if run.state == Run.State.CANCELLED or missing > len(recheck.copies) / 10:
        recheck.state = State.FAILED
        recheck.finding = run.why or f"{missing:,} of {len(recheck.copies):,} goldens got no score."
    else:
        plan, goldens = _frozen(release)
        found = drift(plan, passed, LEVEL_AFTER_DRIFT if drifted(release.judge) else FALSE_ALARMS)
        recheck.state = State.DRIFTED if found.alarm else State.STEADY
        recheck.finding = found.sentence + (f" Unscored: {missing:,}." if missing else "")
        recheck.rates = _rates(plan, goldens, passed)
    recheck.save()
    # Delete the copies' text, so that erasing a case need not look here.
    Copy.objects.filter(pk__in=run.copies.values("pk")).update(content={})
    run.scores.update(reason="")
    run.faults.update(reason="")
    audit.record(release.project, None, "re-checked a judge", f"{release}: {recheck.state}")


def _rates(
    plan: dict[str, Any], goldens: dict[str, Any], passed: dict[str, bool]
) -> StoredErrorRates:
    rates = {}
    for name, acceptable in (("false_pass_rate", False), ("false_fail_rate", True)):
        side = [g["golden"] for g in plan["tune"] if g["acceptable"] == acceptable]
        scored = [golden for golden in side if golden in passed]
        errors = [passed[golden] != acceptable for golden in scored]
        groups = [goldens[golden]["group"] for golden in scored]
        rates[name] = grouped_rate(errors, groups, empty="There is no such golden.")
    return plain(rates)


def latest_rechecks(project: Project, metric: str) -> list[RecheckSummary]:
    """The newest first."""
    return [describe_recheck(each) for each in rechecks_of(project, metric).reverse()[:100]]


def describe_recheck(recheck: Recheck) -> RecheckSummary:
    return {
        "release": recheck.release.version,
        "state": recheck.state,
        "finding": recheck.finding,
        "at": recheck.created_at,
        **recheck.rates,
    }
