"""Reporting what an improvement found."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Literal

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from accounts.models import Member
from goldsmith_core.line_diff import DiffLine, line_diff
from goldsmith_core.plurals import counted
from metrics.calibration.examples import expose_to_examples
from metrics.calibration.scores.showing import ReportedCase, revealed
from metrics.diagnostics.improving.material import FEWEST_BAD_GROUPS
from metrics.diagnostics.improving.plans import dollars, too_few_to_show_a_gain
from metrics.diagnostics.improving.search import Search, level_of, shows_a_gain
from metrics.diagnostics.models import Improvement
from metrics.judge.models import Judge
from metrics.runs.models import Run
from metrics.runs.progress import trouble_of
from metrics.stats.comparison import Candidate, cost_difference
from metrics.stats.confusion import Confusion, confusion
from metrics.stats.figures import Figure


class ThresholdsTested(TypedDict):
    new: float  # the best for the proposal on the cases to choose on
    old: float  # the judge's threshold in use
    old_best: float


class ProposalTest(TypedDict):
    """The proposal against the judge, on test groups that the search did not use."""

    number: int
    level: float
    thresholds: ThresholdsTested | None  # None where they were not recorded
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
    rejected: bool
    gain: bool
    summary: str


class ImprovementReport(ImprovementSummary):
    outcome: ImprovementOutcome | None
    diff: list[DiffLine]
    doubts: list[DoubtedCase]
    needs_labels: bool  # more bad answers on tune would let it show a gain


STORED_OUTCOME = TypeAdapter(ImprovementOutcome)


def outcome_of(
    search: Search, tested: tuple[Candidate, Candidate] | None, number: int, in_use: float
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
        # A gain must not come from the threshold alone, so the judge also competes at its best.
        new, at_its_best = tested
        old = replace(at_its_best, threshold=in_use)
        outcome["test"] = {
            "number": number,
            "level": level_of(number),
            "thresholds": {"new": new.threshold, "old": in_use, "old_best": at_its_best.threshold},
            "new": confusion(new.judged, new.threshold),
            "old": confusion(old.judged, old.threshold),
            "cost": cost_difference(new, old, price),
        }
        if all(shows_a_gain(new, rival, price, number) for rival in (old, at_its_best)):
            outcome["finding"] = "gain"
        elif new.cost(price) >= min(old.cost(price), at_its_best.cost(price)):
            outcome["finding"] = "failed"
    return outcome


def name_improvement(improvement: Improvement) -> ImprovementSummary:
    outcome, policies = _outcome(improvement), (improvement.writer, improvement.judge.policy)
    is_priced = all(policy and policy.input_price is not None for policy in policies)
    run = improvement.run
    calls = improvement.calls + (run.scored if run else 0)
    spent = improvement.spent + (run.spent if run else 0)
    return {
        "number": improvement.number,
        "judge": str(improvement.judge),
        "writer": improvement.writer.name,
        "state": improvement.state,
        "stage": improvement.stage,
        "calls": calls,
        "most_calls": max(improvement.most_calls, calls),
        "budget": improvement.budget,
        "cost": round(spent, 6) if is_priced else None,
        "started_at": improvement.started_at,
        "proposed": str(improvement.proposal) if improvement.proposal else None,
        "accepted_as": str(improvement.accepted_as) if improvement.accepted_as else None,
        "rejected": improvement.rejected,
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
        "diff": line_diff(_wording(judge), _wording(proposal)) if proposal else [],
        "doubts": revealed(viewer, judge, sorted(doubts, key=lambda d: d["pk"])) if doubts else [],
        "needs_labels": bool(outcome and outcome["bad_groups"] < FEWEST_BAD_GROUPS),
    }


def spending(summary: ImprovementSummary) -> str:
    price = "" if summary["cost"] is None else f", for {dollars(summary['cost'])}"
    return f"It has made {counted(summary['calls'], 'call')}{price}."


def tested_at(improvement: Improvement) -> float | None:
    """The threshold behind the figures that were shown for the proposal."""
    test = outcome["test"] if (outcome := _outcome(improvement)) else None
    return test["thresholds"]["new"] if test and test["thresholds"] else None


def _wording(judge: Judge) -> str:
    """All that a proposal can change."""
    examples = [
        f"Worked example: {each.case or each.text} is “{each.band}”. {each.why}"
        for each in judge.spec.examples
    ]
    return "\n".join(" ".join(line.split()) for line in [*judge.spec.steps, *examples])


def _outcome(improvement: Improvement) -> ImprovementOutcome | None:
    return STORED_OUTCOME.validate_python(improvement.outcome) if improvement.outcome else None


def _unfinished(improvement: Improvement) -> str:
    if improvement.state == Run.State.RUNNING:
        trouble = trouble_of(improvement.run) if improvement.run else ""
        return f"{improvement.stage} {trouble}".strip() or "It is waiting for a worker."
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
        sentences += _tested(improvement, test)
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


def _tested(improvement: Improvement, test: ProposalTest) -> Iterator[str]:
    judge, new, old, at = improvement.judge, test["new"], test["old"], test["thresholds"]
    cases = counted(new.bad + new.good + new.unscored, "labelled tune case")
    yield f"It was tested on {cases} that the search did not use, and on no held-out case."
    if at is None:
        yield f"At the best threshold for each, it {_errors(new)}, where {judge} {_errors(old)}."
        return
    yield f"At threshold {at['new']:g}, it {_errors(new)}."
    yield f"At threshold {at['old']:g}, {judge} {_errors(old)}."
    if at["old_best"] != at["old"]:
        yield f"It also had to beat {judge} at {at['old_best']:g}, which did best on other cases."
    if improvement.proposal and at["new"] != at["old"]:
        yield f"The thresholds differ: accepting saves {at['new']:g} for the new version."


def _errors(counts: Confusion) -> str:
    unscored = f" (and gave no score on {counts.unscored:,})" if counts.unscored else ""
    return f"{counts.in_words()}{unscored}"
