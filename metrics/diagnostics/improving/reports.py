"""Reporting what an improvement found."""

from datetime import datetime
from typing import Literal

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from accounts.models import Member
from goldsmith_core.line_diff import DiffLine
from goldsmith_core.plurals import counted
from metrics.calibration.examples import expose_to_examples
from metrics.calibration.scores.showing import ReportedCase, revealed
from metrics.diagnostics.improving.material import FEWEST_BAD_GROUPS
from metrics.diagnostics.improving.plans import dollars, too_few_to_show_a_gain
from metrics.diagnostics.improving.search import Search, level_of, shows_a_gain
from metrics.diagnostics.models import Improvement
from metrics.judge.describing import diff
from metrics.judge.models import Run
from metrics.stats.comparison import Candidate, cost_difference
from metrics.stats.confusion import Confusion, confusion
from metrics.stats.figures import Figure


class ProposalTest(TypedDict):
    """The proposal against the judge, on test groups that the search did not use."""

    number: int
    level: float
    new: Confusion
    old: Confusion
    cost: Figure  # per case, new minus old, where a false fail costs 1


class ImprovementOutcome(TypedDict):
    # `unproven`: proposed, but with no gain shown. `failed`: looked better until it was tested.
    finding: Literal["gain", "unproven", "failed", "nothing"]
    tried: int
    unusable_replies: int
    over_budget: bool
    bad_groups: int
    can_show_a_gain: bool
    false_pass_cost: float
    test: ProposalTest | None


class DoubtedCase(ReportedCase):
    why: str


class ImprovementSummary(TypedDict):
    number: int
    judge: str
    writer: str
    state: str
    stage: str
    calls: int
    most_calls: int
    budget: float | None
    cost: float | None
    started_at: datetime
    proposed: str | None
    accepted_as: str | None
    gain: bool
    summary: str


class ImprovementReport(ImprovementSummary):
    outcome: ImprovementOutcome | None
    diff: list[DiffLine]
    doubts: list[DoubtedCase]
    needs_labels: bool  # more bad answers on tune would let it show a gain


STORED_OUTCOME = TypeAdapter(ImprovementOutcome)


def outcome_of(
    search: Search, tested: tuple[Candidate, Candidate] | None, number: int
) -> ImprovementOutcome:
    material, price = search.material, search.material.false_pass_cost
    outcome: ImprovementOutcome = {
        "finding": "nothing" if search.best is search.start else "unproven",
        "tried": len(search.tried),
        "unusable_replies": search.unusable_replies,
        "over_budget": search.over_budget,
        "bad_groups": material.bad_groups,
        "can_show_a_gain": material.can_show_a_gain,
        "false_pass_cost": price,
        "test": None,
    }
    if tested:
        new, old = tested
        outcome["test"] = {
            "number": number,
            "level": level_of(number),
            "new": confusion(new.judged, new.threshold),
            "old": confusion(old.judged, old.threshold),
            "cost": cost_difference(new, old, price),
        }
        if shows_a_gain(new, old, price, number):
            outcome["finding"] = "gain"
        elif new.cost(price) >= old.cost(price):
            outcome["finding"] = "failed"
    return outcome


def name_improvement(improvement: Improvement) -> ImprovementSummary:
    outcome, policies = _outcome(improvement), (improvement.writer, improvement.judge.policy)
    is_priced = all(policy and policy.input_price is not None for policy in policies)
    return {
        "number": improvement.number,
        "judge": str(improvement.judge),
        "writer": improvement.writer.name,
        "state": improvement.state,
        "stage": improvement.stage,
        "calls": improvement.calls,
        "most_calls": max(improvement.most_calls, improvement.calls),
        "budget": improvement.budget,
        "cost": round(improvement.spent, 6) if is_priced else None,
        "started_at": improvement.started_at,
        "proposed": str(improvement.proposal) if improvement.proposal else None,
        "accepted_as": str(improvement.accepted_as) if improvement.accepted_as else None,
        "gain": bool(outcome and outcome["finding"] == "gain"),
        "summary": _found(improvement, outcome) if outcome else _unfinished(improvement),
    }


def describe_improvement(improvement: Improvement, viewer: Member | None) -> ImprovementReport:
    """The viewer is exposed to the proposal's examples, and to the cases whose gold it doubts."""
    outcome, judge, proposal = _outcome(improvement), improvement.judge, improvement.proposal
    if viewer and proposal:
        expose_to_examples(viewer, judge, proposal)
    doubts = [DoubtedCase(pk=int(pk), why=why) for pk, why in improvement.doubts.items()]
    return {
        **name_improvement(improvement),
        "outcome": outcome,
        "diff": diff(judge, proposal) if proposal else [],
        "doubts": revealed(viewer, judge, sorted(doubts, key=lambda d: d["pk"])) if doubts else [],
        "needs_labels": bool(outcome and outcome["bad_groups"] < FEWEST_BAD_GROUPS),
    }


def spending(summary: ImprovementSummary) -> str:
    price = "" if summary["cost"] is None else f", for {dollars(summary['cost'])}"
    return f"It has made {counted(summary['calls'], 'call')}{price}."


def _outcome(improvement: Improvement) -> ImprovementOutcome | None:
    return STORED_OUTCOME.validate_python(improvement.outcome) if improvement.outcome else None


def _unfinished(improvement: Improvement) -> str:
    if improvement.state == Run.State.RUNNING:
        return improvement.stage or "It is waiting for a worker."
    ending = f"It stopped. {improvement.why}" if improvement.why else "It was cancelled."
    return f"{ending} If you start it again, it reuses the replies that it has paid for."


def _found(improvement: Improvement, outcome: ImprovementOutcome) -> str:
    judge, test, finding = improvement.judge, outcome["test"], outcome["finding"]
    openings = {
        "gain": f"The proposal is better than {judge} by more than chance explains, when a false "
        f"pass costs {outcome['false_pass_cost']:g} false fails.",
        "unproven": "There is a proposal, but no gain has been shown.",
        "failed": f"Nothing better than {judge} was found. The best wording failed its test.",
        "nothing": f"Nothing better than {judge} was found"
        + (f" in {counted(outcome['tried'], 'new wording')}." if outcome["tried"] else "."),
    }
    sentences = [openings[finding]]
    if test:
        sentences.append(
            f"On test cases that the search did not use, it {_errors(test['new'])}, where {judge} "
            f"{_errors(test['old'])}."
        )
    if test and finding == "unproven":
        stricter = f" Test {test['number']} on these cases is stricter than the first."
        sentences.append(f"Chance could explain that.{stricter if test['number'] > 1 else ''}")
    if outcome["over_budget"]:
        sentences.append("The budget ended the search early.")
    elif not (outcome["tried"] or outcome["unusable_replies"]):
        sentences.append(
            "On the cases to learn from, the judge made no error that new steps could fix."
        )
    if unusable := outcome["unusable_replies"]:
        sentences.append(
            f"The model of {improvement.writer.name} wrote no usable steps in "
            f"{counted(unusable, 'attempt')}, so try a stronger one."
        )
    if not outcome["can_show_a_gain"]:
        sentences.append(too_few_to_show_a_gain(outcome["bad_groups"]))
    return " ".join(sentences)


def _errors(counts: Confusion) -> str:
    unscored = f" (and gave no score on {counts.unscored:,})" if counts.unscored else ""
    return f"{counts.in_words()}{unscored}"
