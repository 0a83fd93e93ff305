"""The preview of a round: which cases it would cover, and what it could prove."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from accounts.members import team
from accounts.models import Project
from goldsmith_core.plurals import counted
from labeling.models.rounds import Round
from labeling.models.rubrics import Rubric
from labeling.rounds.opening import check_round, check_selection, draw_more, refuse_empty
from labeling.rounds.selection import Draw, Selection, draw

NAMED_CASES = 20
ASSUMED_BAD_SHARE = 0.3
NOT_RANDOM = (
    "Cases that are picked by a slice do not stand for their batch, so this round cannot verify a "
    "judge. It can still test the rubric, and show where a judge fails."
)
SECOND_OPINION = (
    "It shows how often two people agree. Each case is without gold until its second label is in, "
    "or the round is closed."
)


class RoundPlan(TypedDict):
    cases: int
    lacking: dict[str, list[str]]  # the ids of the cases left out, each with the fields it lacks
    summary: str
    warnings: list[str]
    reach: str  # what a round of this size can prove


def plan_round(
    project: Project, rubrics: Sequence[Rubric], reviewers: int, selection: Selection
) -> RoundPlan:
    check_round(rubrics, reviewers)
    check_selection(selection, reviewers)
    drawn = draw(project, rubrics, selection)
    refuse_empty(drawn)
    return describe_draw(project, reviewers, drawn)


def plan_addition(round: Round, selection: Selection) -> RoundPlan:
    return describe_draw(round.project, round.reviewers, draw_more(round, selection))


def describe_draw(project: Project, reviewers: int, drawn: Draw) -> RoundPlan:
    cases = len(drawn.case_ids)
    if drawn.second_opinion:
        return {
            "cases": cases,
            "lacking": drawn.lacking,
            "summary": f"{counted(cases, 'case')} with one label, each read blind once more.",
            "warnings": [],
            "reach": SECOND_OPINION,
        }
    warnings = [left_out(drawn.lacking), too_few_people(team(project).count(), reviewers)]
    return {
        "cases": cases,
        "lacking": drawn.lacking,
        "summary": f"{counted(cases, 'case')}, each read by {reviewers} reviewers.",
        "warnings": [warning for warning in warnings if warning],
        "reach": _reach(drawn.held_out_groups) if drawn.sample else NOT_RANDOM,
    }


def too_few_people(members: int, reviewers: int) -> str:
    if members >= reviewers:
        return ""
    return (
        f"This round can never finish as the team stands: each case needs {reviewers} people, and "
        f"the project has {members}. Invite {reviewers - members} more."
    )


def left_out(lacking: dict[str, list[str]]) -> str:
    if not lacking:
        return ""
    named = [f"{key} (no {', '.join(fields)})" for key, fields in lacking.items()][:NAMED_CASES]
    rest = f" and {len(lacking) - len(named):,} more" if len(lacking) > len(named) else ""
    return f"Left out for lack of a field that the rubric shows: {', '.join(named)}{rest}."


def _reach(held_out_groups: int) -> str:
    bad = round(held_out_groups * ASSUMED_BAD_SHARE)
    if not bad:
        return "It has too few held-out cases to verify a judge. It can still test the rubric."
    # The exact upper bound on a rate after no errors in `bad` tries, at one-sided level 0.025.
    bound = 1 - 0.025 ** (1 / bad)
    return (
        f"It has {held_out_groups:,} independent held-out cases. If {ASSUMED_BAD_SHARE:.0%} of "
        f"them are unacceptable and a judge passes none of those, this round alone bounds its "
        f"false-pass rate at {bound:.1%}."
    )
