"""How far a run has come. Counts and error causes reveal no score, so none is hidden."""

from collections import Counter
from datetime import datetime

from django.db.models import Count
from django.utils import timezone
from django.utils.text import Truncator
from typing_extensions import TypedDict

from goldsmith_core.plurals import counted
from metrics.judge.engine.decision import JudgeDecision
from metrics.judge.models import NO_MODEL, Policy
from metrics.runs.models import Fault, Run

QUOTED = 300  # characters of a provider's message or a model's reply


class RunCounts(TypedDict):
    number: int
    judge: str
    purpose: str
    state: str
    why: str
    repeats: int
    budget: float | None
    total: int
    done: int
    scored: int
    unscored: int
    cached: int
    to_be_scored: int
    started_at: datetime
    ended_at: datetime | None
    summary: str


class RunProgress(RunCounts):
    causes: dict[str, int]
    faults: dict[str, int]
    trouble: str
    seconds_left: int | None
    successor: int | None


def describe_run(run: Run) -> RunProgress:
    trouble = trouble_of(run)
    return {
        **count_run(run),
        "causes": _causes(run),
        "faults": _faults(run),
        "trouble": trouble,
        "seconds_left": None if trouble else _seconds_left(run),
        "successor": run.successor.number if run.successor else None,
    }


def count_run(run: Run) -> RunCounts:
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
        "to_be_scored": run.total - done,
        "started_at": run.started_at,
        "ended_at": run.ended_at,
        "summary": _summary(run, run.total - done),
    }


def trouble_of(run: Run) -> str:
    """What is holding up a run that is under way, as its workers last said."""
    if run.state != Run.State.RUNNING:
        return ""
    troubled = run.leases.filter(until__gt=timezone.now()).exclude(trouble="").order_by("id")
    return troubled.values_list("trouble", flat=True).first() or ""


def described(failure: JudgeDecision | Fault) -> str:
    quoted = Truncator(" ".join(failure.reason.split())).chars(QUOTED)
    return f"{failure.cause} ({quoted})" if quoted else str(failure.cause)


def stopped_by(policy: Policy, cause: str) -> str:
    subject = "the function" if policy.provider == NO_MODEL else f"the model {policy.name}"
    return f"With {subject}: {cause}. Put that right, then resume the run."


def left_by_faults(run: Run) -> str:
    return (
        f"The provider gave no reply for {counted(run.failed, 'decision')}, which does not count "
        f"against the judge. The last fault: {described(run.faults.latest('id'))}. Resume the run "
        "to ask again."
    )


def _causes(run: Run) -> dict[str, int]:
    """The judge's errors on the run's cases, whichever run met them."""
    own = run.scores.filter(value=None).values_list("cause").annotate(Count("id"))
    return _most_first(Counter(dict(own)) + Counter(run.earlier_errors))


def _faults(run: Run) -> dict[str, int]:
    """Count the provider's faults since the run was last resumed, by cause."""
    latest = run.faults.order_by("-id").values_list("cause", flat=True)[: run.failed]
    return _most_first(Counter(latest))


def _most_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _seconds_left(run: Run) -> int | None:
    if run.state != Run.State.RUNNING or run.scored < 2:
        return None
    # From the latest scores alone, since a run can lie stopped for days.
    times = list(run.scores.order_by("-id").values_list("created_at", flat=True)[:500])
    left = run.total - run.cached - run.scored - run.unscored - run.failed
    return round(left * (timezone.now() - min(times)).total_seconds() / len(times))


def _summary(run: Run, left: int) -> str:
    parts = {"unscored": run.unscored, "reused": run.cached, "to go": left}
    counts = "".join(f", {count:,} {word}" for word, count in parts.items() if count > 0)
    state = "was cancelled" if run.state == Run.State.CANCELLED else f"is {run.state}"
    return (
        f"Run {run.number} of {run.judge} {state}: {run.scored:,} scored{counts}. {run.why}".strip()
    )
