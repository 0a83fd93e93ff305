"""How far a run has come. Counts and causes say nothing of any score, so they are open."""

from typing import Any

from django.db.models import Count
from django.utils import timezone

from metrics.judge.models import Run


def describe_run(run: Run) -> dict[str, Any]:
    return count_run(run) | {"causes": _causes(run), "seconds_left": _seconds_left(run)}


def count_run(run: Run) -> dict[str, Any]:
    """What the run's own row says, for lists."""
    done = run.cached + run.scored + run.unscored
    return {
        "number": run.number,
        "judge": str(run.judge),
        "purpose": run.purpose or "cases",
        "state": run.state,
        "why": run.why,
        "repeats": run.repeats,
        "budget": run.budget,
        "total": run.total,
        "done": done,
        "scored": run.scored,
        "unscored": run.unscored,
        "cached": run.cached,
        "started_at": run.started_at,
        "ended_at": run.ended_at,
        "summary": _summary(run, run.total - done),
    }


def _causes(run: Run) -> dict[str, int]:
    """Of the decisions that are still unscored: a later run may have scored some."""
    counts = run.scores.filter(value=None).values_list("cause").annotate(count=Count("id"))
    return dict(counts.order_by("-count", "cause"))


def _seconds_left(run: Run) -> int | None:
    if run.state != Run.State.RUNNING or run.scored < 2:
        return None
    # From the latest scores alone, since a run can lie stopped for days.
    times = list(run.scores.order_by("-id").values_list("created_at", flat=True)[:500])
    left = run.total - run.cached - run.scored - run.unscored
    return round(left * (timezone.now() - min(times)).total_seconds() / len(times))


def _summary(run: Run, left: int) -> str:
    parts = {"unscored": run.unscored, "reused": run.cached, "to go": left}
    counts = "".join(f", {count:,} {word}" for word, count in parts.items() if count > 0)
    state = "was cancelled" if run.state == Run.State.CANCELLED else f"is {run.state}"
    return (
        f"Run {run.number} of {run.judge} {state}: {run.scored:,} scored{counts}. {run.why}".strip()
    )
