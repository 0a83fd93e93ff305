from collections.abc import Callable
from typing import Any

import click

from accounts.projects import find_project
from goldsmith.cli.output import Answer, answers, listing, say
from goldsmith_core.plurals import counted
from labeling.cases.batches import find_batch
from labeling.models.rounds import Round
from labeling.rounds import adjusting
from labeling.rounds.opening import add_cases, find_round, open_round
from labeling.rounds.plans import RoundPlan, describe_draw, plan_round
from labeling.rounds.progress import progress_of
from labeling.rounds.samples import record_imported_as_random
from labeling.rounds.selection import Selection
from labeling.rubrics.versions import find_rubric


@click.group()
def rounds() -> None:
    """Open and change rounds of blind labelling."""


def selects(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--pilot", is_flag=True, help="Draw from the tune split only."),
        click.option("--stratify", metavar="SLICE", help="Share the sample among its values."),
        click.option("--sample", type=int, help="This many cases, at random."),
        click.option("--where", multiple=True, metavar="SLICE=VALUE", help="Only such cases."),
        click.option("--batch", help="Only this batch."),
    ):
        command = option(command)
    return command


def _selection(where: tuple[str, ...], **rest: Any) -> Selection:
    if any("=" not in condition for condition in where):
        raise click.BadParameter("write it as SLICE=VALUE", param_hint="--where")
    conditions = dict(condition.split("=", 1) for condition in where)
    if len(conditions) < len(where):
        raise click.BadParameter("a case has one value for each slice", param_hint="--where")
    return Selection(where=conditions, **rest)


@rounds.command("open")
@click.argument("project")
@click.option("--rubric", "references", multiple=True, required=True, help="Repeat for several.")
@click.option("--reviewers", default=2, show_default=True, help="Labels for each case.")
@click.option(
    "--second-opinion", is_flag=True, help="One blind label more on cases with a single one."
)
@selects
@click.option("--dry-run", is_flag=True, help="Say what it would cover; open nothing.")
@answers
def open_(
    project: str, references: tuple[str, ...], reviewers: int, dry_run: bool, **chosen: Any
) -> Answer:
    """Open a round over the cases not yet labelled under a rubric."""
    found, selection = find_project(project), _selection(**chosen)
    rubrics = [find_rubric(found, reference) for reference in references]
    if dry_run:
        plan = _with_warnings_said(plan_round(found, rubrics, reviewers, selection))
        return Answer({**plan, "id": None}, plan["summary"])
    opened, drawn = open_round(found, rubrics, reviewers=reviewers, selection=selection)
    plan = _with_warnings_said(describe_draw(found, reviewers, drawn))
    text = f"Opened round {opened.number}: {plan['summary']}"
    return Answer({**plan, "id": opened.number}, text)


def _with_warnings_said(plan: RoundPlan) -> RoundPlan:
    for sentence in [*plan["warnings"], plan["reach"]]:
        say(sentence)
    return plan


@rounds.command()
@click.argument("project")
@click.argument("number", type=int)
@selects
@answers
def add(project: str, number: int, **chosen: Any) -> Answer:
    """Add cases to a round."""
    drawn = add_cases(find_round(find_project(project), number), _selection(**chosen), None)
    for key, fields in drawn.lacking.items():
        say(f"Left out {key}: it has no {', '.join(fields)}.")
    count = len(drawn.case_ids)
    return Answer({"added": count, "lacking": drawn.lacking}, f"Added {counted(count, 'case')}.")


@rounds.command("set")
@click.argument("project")
@click.argument("number", type=int)
@click.option("--state", type=click.Choice(Round.State.values), help="Closing is final.")
@click.option("--reviewers", type=int, help="Raise the labels for each case to this.")
@click.option("--offer-again", is_flag=True, help="Return handed-back cases to their reviewers.")
@answers
def set_(project: str, number: int, **changes: Any) -> Answer:
    """Pause, resume or close a round, or ask for more labels."""
    found = find_round(find_project(project), number)
    adjusting.change_round(found, None, **changes)
    progress = progress_of(found)
    closed = progress["state"] == Round.State.CLOSED  # its finding says so
    state = f"Round {number}:" if closed else f"Round {number} is {progress['state']}."
    return Answer(progress, f"{state} {progress['finding']}")


@rounds.command("record-random")
@click.argument("project")
@click.option("--rubric", required=True)
@click.option("--batch", default="", help="[default: the unnamed batch]")
@answers
def record_random(project: str, rubric: str, batch: str) -> Answer:
    """Record that a batch's cases with imported labels were drawn from it at random.

    Their gold then counts as evidence for the batch, and the verdict says that it rests on this.
    """
    found = find_project(project)
    cases = find_batch(found, batch)
    count = record_imported_as_random(find_rubric(found, rubric), cases, None)
    return Answer({"cases": count}, f"Recorded {counted(count, 'case')} as a sample of {cases}.")


@rounds.command("list")
@click.argument("project")
@answers
def list_rounds(project: str) -> Answer:
    """Show each round's progress."""
    rows = [progress_of(found) for found in find_project(project).rounds.order_by("number")]
    shown = [{**row, "round": row["id"], "progress": row["finding"]} for row in rows]
    return Answer(rows, listing(shown, "round", "rubrics", "state", "progress"))
