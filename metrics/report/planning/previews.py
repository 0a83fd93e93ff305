"""Previewing and opening a round, with a summary of what it covers and could prove."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from typing_extensions import TypedDict

from accounts.members import team
from accounts.models import Project, User
from goldsmith_core.plurals import counted
from labeling.models.cases import Split
from labeling.models.rounds import Round
from labeling.models.rubrics import Rubric
from labeling.rounds.capacity import NAMED_CASES, too_few_people
from labeling.rounds.opening import checked_terms, draw_more, open_round, refuse_empty
from labeling.rounds.selection import Draw, Selection, draw
from metrics.calibration.gold_set import gold_set_for
from metrics.calibration.held_out.checks import next_check_number
from metrics.calibration.limits import limits_for
from metrics.judge.models import Judge
from metrics.report.planning.aiming import aimed_cases
from metrics.report.planning.bad_share import bad_share_in
from metrics.stats import phrases
from metrics.stats.proof.budget import reach_in_words, what_cases_prove

NOT_RANDOM = (
    "Cases that are picked by a slice do not represent their batch, so this round cannot verify a "
    "judge. It can still test the rubric, and show where a judge fails."
)
AIMED = (
    "Half of them are picked by the judge's scores, and half at random. Their gold shows where the "
    "judge errs, but is left out of its error rates."
)
SECOND_OPINION = (
    "It shows how often two people agree. Each case is without gold until its second label is in, "
    "or the round is closed."
)
TOO_FEW = "It has too few held-out cases to verify a judge. It can still test the rubric."


@dataclass(frozen=True)
class RoundRequest:
    rubrics: Sequence[Rubric]
    selection: Selection = field(default_factory=Selection)
    reviewers: int = 2
    overlap: float | None = None
    aim: Judge | None = None  # whose scores pick the cases


class RoundPlan(TypedDict):
    cases: int
    lacking: dict[str, list[str]]  # the ids of the cases left out, each with the fields it lacks
    summary: str
    warnings: list[str]
    reach: str  # what a round of this size can prove


def plan_round(project: Project, asked: RoundRequest) -> RoundPlan:
    reviewers, overlap = checked_terms(
        asked.rubrics, asked.reviewers, asked.overlap, asked.selection
    )
    selection, among = _narrowed(asked)
    drawn = draw(project, asked.rubrics, selection, among=among)
    refuse_empty(drawn)
    chosen = Round.Chosen.AIMED if asked.aim else selection.chosen
    terms = Round(project=project, reviewers=reviewers, overlap=overlap, chosen=chosen)
    return _described(terms, asked.rubrics[0], drawn)


def start_round(
    project: Project, asked: RoundRequest, actor: User | None
) -> tuple[Round, RoundPlan]:
    checked_terms(asked.rubrics, asked.reviewers, asked.overlap, asked.selection)
    selection, among = _narrowed(asked)
    opened, drawn = open_round(
        project,
        asked.rubrics,
        actor,
        reviewers=asked.reviewers,
        overlap=asked.overlap,
        selection=selection,
        cases=among,
        chosen=Round.Chosen.AIMED if asked.aim else None,
    )
    return opened, _described(opened, asked.rubrics[0], drawn)


def plan_addition(round: Round, selection: Selection) -> RoundPlan:
    return _described(round, round.versions[0], draw_more(round, selection))


def _narrowed(asked: RoundRequest) -> tuple[Selection, list[int] | None]:
    if asked.aim is None:
        return asked.selection, None
    cases = aimed_cases(asked.aim, asked.rubrics, asked.selection)
    return replace(asked.selection, sample=None, split=Split.TUNE.value), cases


def _described(round: Round, rubric: Rubric, drawn: Draw) -> RoundPlan:
    """Only `round`'s settings are read, so it need not be saved."""
    warnings = [left_out(drawn.lacking)]
    if round.chosen != Round.Chosen.SECOND_OPINION:  # those cases always have a free reviewer
        warnings.append(too_few_people(team(round.project).count(), round.reviewers))
    return {
        "cases": len(drawn.case_ids),
        "lacking": drawn.lacking,
        "summary": _summary(round, counted(len(drawn.case_ids), "case")),
        "warnings": [warning for warning in warnings if warning],
        "reach": _reach(round, rubric, drawn),
    }


def _summary(round: Round, cases: str) -> str:
    if round.chosen == Round.Chosen.SECOND_OPINION:
        return f"{cases} with one label, each read blind once more."
    if round.overlap is None:
        return f"{cases}, each read by {counted(round.reviewers, 'reviewer')}."
    at_random = f"on a random {phrases.limit(round.overlap)} and " * bool(round.overlap)
    return (
        f"{cases} with one label each, and a second {at_random}"
        "wherever the first is unacceptable or marked unclear."
    )


def left_out(lacking: dict[str, list[str]]) -> str:
    if not lacking:
        return ""
    named = [f"{key} (no {', '.join(fields)})" for key, fields in lacking.items()][:NAMED_CASES]
    rest = f" and {len(lacking) - len(named):,} more" if len(lacking) > len(named) else ""
    return f"Left out for lack of a field that the rubric shows: {', '.join(named)}{rest}."


def _reach(round: Round, rubric: Rubric, drawn: Draw) -> str:
    if round.chosen == Round.Chosen.SECOND_OPINION:
        return SECOND_OPINION
    if not drawn.sample:
        return AIMED if round.chosen == Round.Chosen.AIMED else NOT_RANDOM
    if not drawn.held_out_groups:
        return TOO_FEW
    gold_set = gold_set_for(rubric)
    share, check = bad_share_in(gold_set), next_check_number(gold_set)
    reach = what_cases_prove(drawn.held_out_groups, share.value, limits_for(rubric), check)
    if not reach.bad_cases:
        return TOO_FEW
    cases = counted(drawn.held_out_groups, "independent held-out case")
    return f"{share} This round has {cases}. {reach_in_words(reach)}"
