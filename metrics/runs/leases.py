"""Sharing a run's work, and a policy's limits, between workers.

Everything happens under the policy's row lock and then the run's, in that order.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from labeling.cases.content import Content
from metrics.judge.engine.failures import FAULTS
from metrics.judge.models import Judge, Policy
from metrics.runs import runs
from metrics.runs.models import Fault, Lease, Pending, Run, Score
from metrics.runs.progress import left_by_faults
from metrics.runs.workers import SILENCE

# A turn is booked no further ahead, so that a cancelled run leaves no long queue behind.
BOOKED_AHEAD = timedelta(seconds=1)
FAULT_COLUMNS = ("case_id", "copy_id", "cause", "reason", "input_tokens", "output_tokens", "cost")


@dataclass(frozen=True)
class PendingCall:
    pending: int
    content: Content


@dataclass
class WorkerReport:
    """What a worker reports since it last renewed its lease."""

    scores: dict[int, Score] = field(default_factory=dict)  # by pending row; faults too
    most: int = 0  # the calls that it would make at once
    using: int = 0  # the calls that it may have in flight until it hears back
    paused_until: datetime | None = None
    halt: str = ""  # why the run cannot go on
    trouble: str = ""  # what is holding its calls up


@dataclass(frozen=True)
class Allocation:
    policy: Policy
    slots: int = 0
    jobs: list[PendingCall] = field(default_factory=list)
    over: bool = False
    abandon: bool = False  # the calls in flight
    rejoin: bool = False  # under a new lease: this one expired, or the run was resumed


@transaction.atomic
def open_lease(run_id: int, judge: Judge, worker: str) -> Lease:
    """Take a new lease. An earlier lease of this worker for the same run and judge was left by
    a thread that lost its database connection, so it is released without waiting for expiry."""
    assert judge.policy_id
    policy = Policy.every.select_for_update(no_key=True).get(pk=judge.policy_id)
    own = {"run": runs.locked(run_id), "judge": judge, "worker": worker}
    policy.leases.filter(**own).delete()
    return policy.leases.create(**own, until=timezone.now() + SILENCE)


@transaction.atomic
def exchange(lease: Lease, report: WorkerReport) -> Allocation:
    """Store what was decided, renew the lease, and take a share of the slots and of the work."""
    policy = Policy.every.select_for_update(no_key=True).get(pk=lease.policy_id)
    run, now = runs.locked(lease.run_id), timezone.now()
    _store(run, lease.judge, report.scores)
    _pause(policy, report)
    mine, others = _living(policy, lease, now)
    if run.state == Run.State.RUNNING:
        _end_if_due(run, (report.halt if mine else "") or _unpriced(run, policy))
    running = run.state == Run.State.RUNNING
    # Calls in flight when a run ends are already paid for, so they are usually awaited.
    in_the_way = not running and any(each.wanted for each in others)
    if mine is None:
        return Allocation(policy, over=True, abandon=True, rejoin=running)
    line = run.pending.filter(judge=lease.judge_id)
    allocation = Allocation(policy, over=True, abandon=in_the_way)
    mine.wanted, mine.trouble = 0, report.trouble
    if running and report.most and line.exists():
        allocation = _share(run, policy, mine, others, report.most)
    mine.slots, mine.until = max(allocation.slots, report.using), now + SILENCE
    mine.save()
    return allocation


@transaction.atomic
def close_lease(lease: Lease) -> None:
    """Give back what was claimed and not done."""
    Policy.every.select_for_update(no_key=True).get(pk=lease.policy_id)
    run = runs.locked(lease.run_id)
    Lease.objects.filter(pk=lease.pk).delete()
    if run.state != Run.State.RUNNING:
        run.pending.filter(lease=None).delete()


@transaction.atomic
def book_turn(policy_id: int) -> tuple[bool, datetime]:
    """Returns (True, when one request may go), or else (False, when to ask again)."""
    policy, now = Policy.every.select_for_update(no_key=True).get(pk=policy_id), timezone.now()
    turn = max(now, policy.next_turn, policy.paused_until)
    if turn > now + BOOKED_AHEAD:
        return False, turn - BOOKED_AHEAD
    if policy.per_minute:
        policy.next_turn = turn + timedelta(minutes=1) / policy.per_minute
        policy.save(update_fields=["next_turn"])
    return True, turn


def fair_shares(capacity: int, wanted: dict[int, int]) -> dict[int, int]:
    """Equal shares, except that nobody gets more than they want."""
    shares = {}
    for place, key in enumerate(sorted(wanted, key=lambda key: (wanted[key], key))):
        shares[key] = min(wanted[key], -(-capacity // (len(wanted) - place)))
        capacity -= shares[key]
    return shares


def _pause(policy: Policy, report: WorkerReport) -> None:
    if report.paused_until and report.paused_until > policy.paused_until:
        policy.paused_until = report.paused_until
        policy.save(update_fields=["paused_until"])


def _slots(policy: Policy, mine: Lease, others: list[Lease]) -> int:
    share = fair_shares(policy.concurrency, {each.pk: each.wanted for each in [mine, *others]})
    return max(0, min(share[mine.pk], policy.concurrency - sum(each.slots for each in others)))


def _living(policy: Policy, lease: Lease, now: datetime) -> tuple[Lease | None, list[Lease]]:
    leases = {each.pk: each for each in policy.leases.all()}
    mine = leases.pop(lease.pk, None)
    if dead := [pk for pk, each in leases.items() if each.until < now]:
        Lease.objects.filter(pk__in=dead).delete()
    return mine, [each for each in leases.values() if each.until >= now]


def _share(run: Run, policy: Policy, mine: Lease, others: list[Lease], most: int) -> Allocation:
    free = run.pending.filter(judge=mine.judge_id, lease=None).order_by("id")
    holding = mine.pending.count()
    mine.wanted = most if free.exists() else min(most, holding)
    slots = _slots(policy, mine, others)
    # Twice the slots, so that the next call never waits for the database.
    room = 2 * slots - holding
    if run.budget is not None:
        room = min(room, _affordable(run) - _claimed(run))
    rows = free.values_list("id", "case__content", "copy__content")[: max(room, 0)]
    jobs = [PendingCall(pk, copy if case is None else case) for pk, case, copy in rows]
    Pending.objects.filter(pk__in=[job.pending for job in jobs]).update(lease=mine)
    return Allocation(policy, slots, jobs)


def is_spent(run: Run) -> bool:
    return run.budget is not None and _affordable(run) < 1


def _affordable(run: Run) -> int:
    """How many more decisions fit the budget, if each costs the most seen so far."""
    assert run.budget is not None
    return int((run.budget - run.spent) / run.dearest + 1e-9) if run.dearest else 1


def _claimed(run: Run) -> int:
    return Pending.objects.filter(lease__run=run).count()


def _unpriced(run: Run, policy: Policy) -> str:
    """The operator may replace a policy while a run uses it."""
    if run.budget is None or policy.input_price is not None:
        return ""
    return f"Its budget cannot be kept: the model {policy.name} has no prices now. Set them again."


def _end_if_due(run: Run, halt: str) -> None:
    if not run.pending.exists() and not run.failed:
        runs.end(run, Run.State.DONE)
    elif halt or not run.pending.exists():
        runs.end(run, Run.State.STOPPED, halt or left_by_faults(run))
    elif is_spent(run) and not _claimed(run):
        why = f"It reached its budget of ${run.budget:g}. Resume it with a higher one."
        runs.end(run, Run.State.STOPPED, why)


def _store(run: Run, judge: Judge, scores: dict[int, Score]) -> None:
    """Store each decision once. If its pending row is gone, another worker has stored it."""
    if not scores:
        return
    rows = Pending.objects.filter(pk__in=scores)
    fresh, faults = {}, []
    for pk, case, copy, repeat in rows.values_list("id", "case", "copy", "repeat").order_by("id"):
        score = scores[pk]
        score.judge_id, score.run = judge.scores_version_id, run
        score.case_id, score.copy_id, score.repeat = case, copy, repeat
        if score.cause in FAULTS:
            faults.append(Fault(run=run, **{name: getattr(score, name) for name in FAULT_COLUMNS}))
        else:
            fresh[case, copy, repeat] = score
    rows.delete()
    _keep_earlier(run, judge, fresh)
    Score.objects.bulk_create(fresh.values())
    run.failed += len(Fault.objects.bulk_create(faults))
    run.scored += sum(score.value is not None for score in fresh.values())
    run.unscored += sum(score.value is None for score in fresh.values())
    costs = [score.cost or 0 for score in scores.values()]
    run.spent, run.dearest = run.spent + sum(costs), max(run.dearest, *costs)
    counts = ["cached", "scored", "unscored", "earlier_errors", "failed"]
    run.save(update_fields=[*counts, "spent", "dearest"])


def _keep_earlier(run: Run, judge: Judge, fresh: dict[Any, Score]) -> None:
    """Keep a score or error that a cancelled run's last calls stored in the meantime."""
    of, place = ("copy", 1) if run.purpose else ("case", 0)
    earlier = Score.objects.filter(
        judge=judge.scores_version_id,
        repeat__in={key[2] for key in fresh},
        **{f"{of}__in": {key[place] for key in fresh}},
    )
    for cause, *key in earlier.values_list("cause", "case", "copy", "repeat"):
        if fresh.pop(tuple(key), None) is None:
            continue
        if cause:
            run.unscored += 1
            run.earlier_errors[cause] = run.earlier_errors.get(cause, 0) + 1
        else:
            run.cached += 1
