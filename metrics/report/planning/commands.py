"""`goldsmith plan`: how many labels a proof takes."""

from typing import Any

import click

from accounts.arguments import of_a_project
from accounts.models import Project
from goldsmith_core.commands.output import Answer, paragraphs
from labeling.rounds.overlap import USUAL_OVERLAP
from labeling.rubrics.versions import rubric_or_only
from metrics.judge.judges import find_judge
from metrics.report.planning.plan_wording import opened_in_words
from metrics.report.planning.plans import Budget, make_plan, open_plan
from metrics.stats.figures import plain


@click.command()
@click.option("--rubric", "reference", default="", help="[default: the only one]")
@click.option("--judge", help="[default: the rubric's only one]")
@click.option("--labels", type=int, help="The budget, in labels.")
@click.option("--hours", type=float, help="The budget, in hours of labelling.")
@click.option("--overlap", default=USUAL_OVERLAP, show_default=True, help="As for a round.")
@click.option("--detail", is_flag=True, help="Also say what the numbers rest on.")
@click.option("--open", "opening", is_flag=True, help="Open the rounds that spend the budget.")
@of_a_project
def plan(
    project: Project, reference: str, judge: str | None, opening: bool, detail: bool, **given: Any
) -> Answer:
    """Say what a budget of labels can prove, and how many a proof needs."""
    rubric = rubric_or_only(project, reference)
    made = make_plan(rubric, find_judge(project, judge) if judge else None, Budget(**given))
    opened = open_plan(rubric, made, None) if opening else []
    offer = "To open those rounds, run this again with --open." if made["rounds"] else ""
    text = paragraphs(
        made["headline"],
        made["budget"],
        *made["findings"] * detail,
        opened_in_words(opened) if opened else offer,
    )
    return Answer(plain({**made, "opened": opened}), text)
