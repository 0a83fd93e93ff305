"""Starting and cancelling an improvement, and acting on what it found."""

import random
from contextlib import suppress

from django.db import transaction

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from goldsmith_core.errors import Conflict, Refused
from goldsmith_core.numbering import next_number
from labeling.models.cases import erased_cases
from labeling.models.rounds import Round
from metrics.calibration.calibrations import calibrate, threshold_of
from metrics.calibration.limits import limits_of
from metrics.calibration.scored_gold import scored_gold_of
from metrics.diagnostics.improving.parts import Parts, deal, material_for
from metrics.diagnostics.improving.plans import ImprovementPlan, dollars, plan_for
from metrics.diagnostics.improving.reports import tested_at
from metrics.diagnostics.models import Improvement, improvements_under
from metrics.diagnostics.tasks import announce
from metrics.judge.judges import add_judge, latest_judge
from metrics.judge.models import Judge, Policy
from metrics.judge.policies import find_policy
from metrics.report.fresh_review import send_to_round
from metrics.runs.models import Run
from metrics.runs.renewal import renewed
from metrics.runs.runs import cancel_run, check_runnable

USUAL_ATTEMPTS, MOST_ATTEMPTS = 4, 20
State = Run.State


def plan_improvement(
    judge: Judge, *, writer: str = "", attempts: int = USUAL_ATTEMPTS
) -> ImprovementPlan:
    return _prepared(judge, writer, attempts)[0]


def start_improvement(
    judge: Judge,
    actor: User | None = None,
    *,
    writer: str = "",
    attempts: int = USUAL_ATTEMPTS,
    budget: float | None = None,
) -> Improvement:
    """`writer` names the policy that rewrites. A repeated call returns the running one."""
    earlier = improvements_under(judge.rubric)
    known = earlier.count()
    plan, parts, policy = _prepared(judge, writer, attempts)
    _check_budget(judge, policy, plan, budget)
    judge = renewed(judge, actor)
    asked = {"judge": judge, "writer": policy, "attempts": attempts, "budget": budget}
    with transaction.atomic():
        lock_project(judge.project)
        if same := earlier.filter(state=State.RUNNING, **asked).first():
            return same
        # Only one runs at a time, because two could assign the same new group to different parts.
        if other := earlier.filter(state=State.RUNNING).first() or earlier[known:].first():
            raise Conflict(
                f"Improvement {other.number} of {other.judge} is under way. Wait for it, or "
                "cancel it."
            )
        number = next_number(judge.project.improvements.all())
        improvement = judge.project.improvements.create(
            number=number, parts=parts, most_calls=plan["most_calls"], **asked
        )
        audit.record(judge.project, actor, "started an improvement", f"{number}, of {judge}")
        transaction.on_commit(lambda: announce(improvement))
    return improvement


def find_improvement(project: Project, number: int) -> Improvement:
    if found := project.improvements.filter(number=number).first():
        return found
    raise Refused(f"{project.slug} has no improvement {number}.")


@transaction.atomic
def cancel(improvement: Improvement, actor: User | None = None) -> None:
    lock_project(improvement.project)
    running = Improvement.objects.filter(pk=improvement.pk, state=State.RUNNING)
    was_running = running.update(state=State.CANCELLED, stage="")
    improvement.refresh_from_db()
    if not was_running:
        raise Conflict(
            f"Improvement {improvement.number} is not running: it is {improvement.state}."
        )
    if improvement.run:
        with suppress(Conflict):
            cancel_run(improvement.run, actor)
    audit.record(improvement.project, actor, "cancelled an improvement", str(improvement.number))


@transaction.atomic
def accept(improvement: Improvement, actor: User | None = None, *, replace: str = "") -> Judge:
    """Save the proposal as the judge's next version, with the threshold that it was tested at.

    If the judge was changed in the meantime, `replace` has to name its latest version.
    Accepting it again changes nothing.
    """
    proposal = _proposal_of(improvement)
    if improvement.accepted_as:
        return improvement.accepted_as
    if improvement.rejected:
        raise Conflict(f"The proposal of improvement {improvement.number} was rejected.")
    if erased := proposal.erased_examples():
        raise Refused(f"Its example {erased[0]} has been erased. Improve the judge again.")
    if (later := changed_since(improvement)) and replace != str(later):
        raise Conflict(
            f"The proposal was made from {improvement.judge}, so it would drop the changes in "
            f"{later}. Improve {later} instead, or accept it in place of that: --replace {later}."
        )
    added = improvement.accepted_as = add_judge(improvement.project, proposal.spec, actor)
    improvement.save(update_fields=["accepted_as"])
    if (threshold := tested_at(improvement)) not in (None, threshold_of(added)):
        calibrate(scored_gold_of(added), limits_of(improvement.judge), actor, threshold=threshold)
    return added


@transaction.atomic
def reject(improvement: Improvement, actor: User | None = None) -> None:
    _proposal_of(improvement)
    if improvement.accepted_as:
        raise Conflict(f"The proposal was accepted already, as {improvement.accepted_as}.")
    if not improvement.rejected:
        improvement.rejected = True
        improvement.save(update_fields=["rejected"])
        audit.record(improvement.project, actor, "rejected a proposal", str(improvement.number))


def changed_since(improvement: Improvement) -> Judge | None:
    """The judge's latest version, if it has changes that the proposal lacks."""
    latest = latest_judge(improvement.project, improvement.judge.slug)
    known = [each.written for each in (improvement.judge, improvement.proposal) if each]
    return latest if latest and latest.written not in known else None


def _proposal_of(improvement: Improvement) -> Judge:
    lock_project(improvement.project)
    improvement.refresh_from_db()
    if improvement.proposal is None:
        raise Refused(f"Improvement {improvement.number} has no proposal.")
    return improvement.proposal


def review_doubts(
    improvement: Improvement, actor: User | None = None, *, reviewers: int = 2
) -> tuple[Round, int]:
    """Have the doubted cases relabelled, mixed with as many other cases that have gold."""
    gold_set = scored_gold_of(improvement.judge).gold_set
    doubted = [pk for pk in gold_set.tune if str(pk) in improvement.doubts]
    if not doubted:
        raise Refused(f"Improvement {improvement.number} doubts none of people's verdicts.")
    erased = erased_cases(improvement.project_id).values_list("pk", flat=True)
    others = sorted(set(gold_set.tune).difference(doubted, erased))
    mixed = doubted + random.sample(others, min(len(doubted), len(others)))
    return send_to_round(gold_set.rubric, mixed, actor, reviewers=reviewers, again=True)


def _prepared(judge: Judge, writer: str, attempts: int) -> tuple[ImprovementPlan, Parts, Policy]:
    if judge.kind != Judge.Kind.GEVAL:
        raise Refused(f"{judge} has no steps to rewrite. Only a GEval judge can be improved.")
    if not 1 <= attempts <= MOST_ATTEMPTS:
        raise Refused(f"An improvement makes 1 to {MOST_ATTEMPTS} attempts, not {attempts}.")
    check_runnable(judge)
    assert judge.policy
    policy, scored_gold = find_policy(writer or judge.policy.name), scored_gold_of(judge)
    parts = deal(scored_gold)
    return plan_for(judge, material_for(scored_gold, parts), policy, attempts), parts, policy


def _check_budget(
    judge: Judge, writer: Policy, plan: ImprovementPlan, budget: float | None
) -> None:
    if budget is None:
        return
    check_runnable(judge, budget)
    if plan["least_budget"] is None:
        raise Refused(f"A budget needs prices, and the model {writer.name} has none.")
    if budget < plan["least_budget"]:
        raise Refused(
            f"A budget of ${budget:g} does not cover one attempt, which takes about "
            f"{dollars(plan['least_budget'])}."
        )
