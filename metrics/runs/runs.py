"""Starting, stopping and resuming runs."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from goldsmith_core import bulk
from goldsmith_core.errors import Conflict, Refused
from goldsmith_core.numbering import next_number
from labeling.cases.batches import find_batch
from labeling.models.cases import Case, Split
from metrics.judge.definitions import outdated
from metrics.judge.models import Judge
from metrics.judge.policies import lift_pause
from metrics.runs.models import Run
from metrics.runs.pending import lay_out
from metrics.runs.renewal import renewed
from metrics.runs.scores import calls_each, scorers, stored
from metrics.runs.workers import announce_run

MOST_REPEATS = 20
RECHECK = "re-check"  # the purpose of a run whose copies are emptied when it ends


@dataclass(frozen=True)
class Subset:
    """Some cases that the caller picked, such as the labelled ones."""

    name: str
    cases: QuerySet[Case]


@dataclass(frozen=True)
class Scope:
    """What a run covers: by default, every case of the project once."""

    repeats: int = 1
    batch: str | None = None
    split: str = ""
    subset: Subset | None = None


EVERYTHING = Scope()


@transaction.atomic
def start_run(
    judge: Judge,
    actor: User | None = None,
    *,
    scope: Scope = EVERYTHING,
    budget: float | None = None,
    purpose: str = "",
    copies: Collection[int] = (),
) -> Run:
    """Queue each decision that the judge has not made yet. A second call returns that run."""
    project = judge.project
    lock_project(project)
    judge = judge if purpose else renewed(judge, actor)
    check_runnable(judge, budget)
    if not purpose and not cases_in(project, scope).exists():
        raise Refused("There are no such cases to score. Import some first.")
    asked = {
        "judge": judge,
        "repeats": scope.repeats,
        "batch": None if scope.batch is None else find_batch(project, scope.batch),
        "split": scope.split,
        "subset": scope.subset.name if scope.subset else "",
        "purpose": purpose,
        "budget": budget,
    }
    running = project.runs.filter(state=Run.State.RUNNING, **asked)
    run = running.select_for_update(no_key=True).first()
    if run is None:
        run = project.runs.create(number=next_number(project.runs.all()), **asked)
        audit.record(project, actor, "started a run", f"run {run.number} of {judge}")
    run.copies.add(*copies)
    if scope.subset:
        new = cases_in(project, scope).exclude(pk__in=run.cases.values("pk"))
        rows = [(run.pk, pk) for pk in new.values_list("pk", flat=True)]
        bulk.insert(Run.cases.through, ("run", "case"), rows)
    _lay_out(run)
    return run


@transaction.atomic
def cancel_run(run: Run, actor: User | None = None) -> Run:
    """Calls that are in flight are paid for, so their scores are still kept."""
    run = locked(run.pk)
    if run.state != Run.State.RUNNING:
        raise Conflict(f"Run {run.number} is not running: it is {run.state}.")
    end(run, Run.State.CANCELLED)
    audit.record(run.project, actor, "cancelled a run", f"run {run.number}")
    return run


@transaction.atomic
def resume_run(
    run: Run, actor: User | None = None, *, budget: float | None = None, no_budget: bool = False
) -> Run:
    """Go on with what is left. A new `budget` is for the whole run; without one the old stands,
    unless `no_budget` lifts it.

    If the judge is renewed for a corrected policy, the answer is a new run of that version.
    """
    _refuse_recheck(run)
    lock_project(run.project)
    run = locked(run.pk)
    if run.state not in (Run.State.CANCELLED, Run.State.STOPPED):
        raise Conflict(f"Run {run.number} cannot be resumed: it is {run.state}.")
    if run.successor:
        raise Conflict(f"Run {run.number} went on as run {run.successor.number}.")
    if budget is not None or no_budget:
        run.budget = budget
    # After the commit, because workers lock the policy before the run.
    policies = [scorer.policy_id for scorer in scorers(run.judge) if scorer.policy_id]
    transaction.on_commit(lambda: lift_pause(policies))
    if (judge := renewed(run.judge, actor)) != run.judge:
        run.successor = _again(run, judge, actor)
        run.save(update_fields=["successor"])
        return run.successor
    check_runnable(run.judge, run.budget)
    run.leases.all().delete()  # so that calls which hang are not waited for
    run.state, run.why, run.ended_at = Run.State.RUNNING, "", None
    _lay_out(run)
    audit.record(run.project, actor, "resumed a run", f"run {run.number}")
    return run


def retry_run(run: Run, actor: User | None = None) -> Run:
    """Ask again wherever a fault left one of the run's cases without a decision."""
    _refuse_recheck(run)
    return _again(run, run.judge, actor) if run.state == Run.State.DONE else resume_run(run, actor)


def apply_action(
    run: Run,
    action: str,
    actor: User | None,
    *,
    budget: float | None = None,
    no_budget: bool = False,
) -> Run:
    if action == "resume":
        return resume_run(run, actor, budget=budget, no_budget=no_budget)
    if action not in ("cancel", "retry"):
        raise Refused("The action is cancel, resume or retry.")
    return cancel_run(run, actor) if action == "cancel" else retry_run(run, actor)


def find_run(project: Project, number: int) -> Run:
    if run := project.runs.filter(number=number).select_related("judge").first():
        return run
    raise Refused(f"{project.slug} has no run {number}.")


def scope_of(run: Run) -> Scope:
    subset = Subset(run.subset, run.cases.all()) if run.subset else None
    return Scope(run.repeats, run.batch.name if run.batch else None, run.split, subset)


def cases_in(project: Project, scope: Scope) -> QuerySet[Case]:
    if not 1 <= scope.repeats <= MOST_REPEATS:
        raise Refused(f"A run has 1 to {MOST_REPEATS} repeats, not {scope.repeats}.")
    if scope.split not in ("", *Split.values):
        raise Refused(f"A split is one of {', '.join(Split.values)}.")
    cases = project.cases.filter(removed_at=None)
    if scope.split:
        cases = cases.filter(split=scope.split)
    if scope.subset:
        cases = cases.filter(pk__in=scope.subset.cases.values("pk"))
    return cases if scope.batch is None else cases.filter(batch=find_batch(project, scope.batch))


def check_runnable(judge: Judge, budget: float | None = None) -> None:
    policies = [scorer.policy for scorer in scorers(judge) if scorer.policy]
    if not policies:
        raise Refused(f"{judge} holds scores made elsewhere, so it cannot be run. Import more.")
    if changes := outdated(judge):
        raise Refused(
            f"{judge} cannot be run as it was defined: {'; '.join(changes)}. Choose “Write a "
            "new version” on its page and save it, or repeat `goldsmith judge add`."
        )
    if budget is not None and not 0 < budget < 1e9:
        raise Refused("A budget is a number of dollars above 0.")
    for policy in policies:
        if budget is not None and policy.input_price is None:
            raise Refused(
                f"A budget needs prices, and the model {policy.name} has none. The operator sets "
                "them with --input-price and --output-price."
            )


def turns_of(judge: Judge, repeats: int) -> Iterator[tuple[Judge, int]]:
    """Each judge that has to be called for one case, with the number of the repeat."""
    for repeat in range(1, repeats * calls_each(judge) + 1):
        yield from ((scorer, repeat) for scorer in scorers(judge) if scorer.policy)


def locked(run_id: int) -> Run:
    return Run.objects.select_for_update(no_key=True).get(pk=run_id)


def end(run: Run, state: str, why: str = "") -> None:
    """The caller has locked the run."""
    run.state, run.why, run.ended_at = state, why, timezone.now()
    run.pending.filter(lease=None).delete()
    run.save()
    if state == Run.State.DONE and not run.purpose:
        _settle_stopped_runs(run)


def _settle_stopped_runs(done: Run) -> None:
    """Why an earlier run stopped no longer matters once this judge has scored all its cases."""
    stopped = done.project.runs.filter(
        judge__in=done.project.judges.filter(slug=done.judge.slug),
        state=Run.State.STOPPED,
        purpose="",
    )
    for run in stopped.exclude(why="").select_for_update(no_key=True, skip_locked=True):
        cases = cases_in(run.project, scope_of(run))
        made = stored(done.judge).filter(
            case__in=cases, repeat=run.repeats * calls_each(done.judge)
        )
        if made.count() >= cases.count() * len(scorers(done.judge)):
            # Another version that can still be run may be resumed for its own scores.
            if not run.successor_id and (run.judge.hash == done.judge.hash or outdated(run.judge)):
                run.successor = done
            run.why = ""
            run.save(update_fields=["why", "successor"])


def _refuse_recheck(run: Run) -> None:
    if run.purpose == RECHECK:
        raise Conflict("A re-check cannot be taken up again. Start another.")


def _again(run: Run, judge: Judge, actor: User | None) -> Run:
    copies = list(run.copies.values_list("id", flat=True))
    return start_run(
        judge, actor, scope=scope_of(run), budget=run.budget, purpose=run.purpose, copies=copies
    )


def _lay_out(run: Run) -> None:
    _refuse_overlap(run)
    subjects = run.copies.all() if run.purpose else cases_in(run.project, scope_of(run))
    if lay_out(run, subjects, list(turns_of(run.judge, run.repeats))):
        transaction.on_commit(lambda: announce_run(run))
    else:
        end(run, Run.State.DONE)


def _refuse_overlap(run: Run) -> None:
    """Two runs of one judge would pay twice for the same decisions."""
    version_ids = {scorer.scores_version_id for scorer in scorers(run.judge)}
    for other in run.project.runs.filter(state=Run.State.RUNNING, purpose=run.purpose):
        if other != run and version_ids & {
            scorer.scores_version_id for scorer in scorers(other.judge)
        }:
            raise Conflict(
                f"Run {other.number} of {other.judge} is under way. Wait for it, or cancel it."
            )
