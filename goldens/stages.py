"""A metric's stage: experimental, scheduled, merge-gate or retired."""

from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from goldens.models import Move, Release, Stage
from goldens.releases.status import release_status, releases_of
from goldens.report_types import StageMove
from goldsmith_core.errors import Refused
from metrics.diagnostics.stability import stability
from metrics.runs.runs import check_runnable

USUAL_DAYS = 7
WATCHED = (Stage.SCHEDULED, Stage.MERGE_GATE)


def moves_of(project: Project, metric: str) -> QuerySet[Move]:
    return project.moves.filter(metric=metric).select_related("actor").order_by("pk")


def stage_of(project: Project, metric: str) -> str:
    last = moves_of(project, metric).last()
    return last.stage if last else Stage.EXPERIMENTAL.value


def move(
    project: Project,
    metric: str,
    stage: str,
    reason: str,
    actor: User | None,
    every_days: int | None = None,
) -> Move:
    if every_days is None:
        last = moves_of(project, metric).last()
        every_days = last.every_days if last else USUAL_DAYS
    if not reason.strip():
        raise Refused("Give the reason for the move.")
    if not 1 <= every_days <= 365:
        raise Refused("Re-checks are 1 to 365 days apart.")
    if stage in WATCHED:
        release = releases_of(project, metric).last()
        if release is None:
            raise Refused(f"{metric} has no release to re-check. Make one first.")
        check_runnable(release.judge)
        if stage == Stage.MERGE_GATE and (why := _unfit_to_gate(release)):
            raise Refused(f"{metric} cannot gate merges: {why}.")
    with transaction.atomic():
        lock_project(project)
        audit.record(project, actor, "moved a metric", f"{metric} to {stage}")
        return project.moves.create(
            metric=metric, stage=stage, every_days=every_days, reason=reason.strip(), actor=actor
        )


def _unfit_to_gate(release: Release) -> str:
    if not release.contract["calibration"]["verified"]:
        return f"release {release.version} is not verified"
    if changes := release_status(release).changes:
        return f"release {release.version} is stale, because {'; '.join(changes)}"
    if not stability(release.judge, release.contract["threshold"] or None)[0]["measured"]:
        return "its flip rate has not been measured, which takes a run with 2 or more repeats"
    return ""


def step_down_if_unfit(release: Release, actor: User | None) -> None:
    """Move the metric from merge-gate to scheduled if its new release does not qualify."""
    last = moves_of(release.project, release.metric).last()
    if last and last.stage == Stage.MERGE_GATE and (why := _unfit_to_gate(release)):
        reason = f"With release {release.version}: {why}."
        move(release.project, release.metric, Stage.SCHEDULED, reason, actor, last.every_days)


def describe_move(made: Move) -> StageMove:
    return {
        "stage": made.stage,
        "every_days": made.every_days,
        "reason": made.reason,
        "by": made.actor.email if made.actor else "the operator",
        "at": made.created_at,
    }
