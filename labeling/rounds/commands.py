import shlex
from pathlib import Path
from typing import Any

import click
from django.db import transaction

from accounts.arguments import of_a_project
from accounts.models import Project
from exchange.sheets.making import MOST_CASES, make_sheet, what_a_csv_lacks, write_sheet
from goldsmith_core.commands.output import Answer, listing, replacing, say, together
from goldsmith_core.plurals import counted
from labeling.cases.batches import find_batch
from labeling.models.cases import Split
from labeling.models.rounds import Round
from labeling.rounds import adjusting
from labeling.rounds.opening import add_cases, find_round
from labeling.rounds.overlap import USUAL_OVERLAP
from labeling.rounds.progress import progress_of
from labeling.rounds.samples import record_imported_as_random
from labeling.rounds.selection import Selection
from labeling.rubrics.versions import find_rubric
from labeling.sheets import reserving
from metrics.judge.judges import find_judge
from metrics.report.planning.previews import RoundPlan, RoundRequest, plan_round, start_round

selects = together(
    click.option("--batch", help="Only this batch."),
    click.option("--split", type=click.Choice(Split.values), help="Only this split."),
    click.option("--where", multiple=True, metavar="SLICE=VALUE", help="Only such cases."),
    click.option("--sample", type=int, help="This many cases, at random."),
    click.option(
        "--stratify", metavar="SLICE", help="Sample equally from each value of this slice."
    ),
    click.option("--pilot", is_flag=True, help="Draw from the tune split only."),
)


@click.group()
def rounds() -> None:
    """Open and change rounds of blind labelling."""


def _selection(where: tuple[str, ...], **rest: Any) -> Selection:
    if any("=" not in condition for condition in where):
        raise click.BadParameter("write it as SLICE=VALUE", param_hint="--where")
    conditions = dict(condition.split("=", 1) for condition in where)
    if len(conditions) < len(where):
        raise click.BadParameter("a case has one value for each slice", param_hint="--where")
    return Selection(where=conditions, **rest)


@rounds.command("open")
@click.option("--rubric", "references", multiple=True, required=True, help="Repeat for several.")
@click.option("--reviewers", default=2, show_default=True, help="Labels for each case.")
@click.option(
    "--overlap",
    type=float,
    metavar="SHARE",
    help="Label each case once, but twice for this random share and for any called bad or unclear. "
    f"[with --reviewers 1: {USUAL_OVERLAP}]",
)
@click.option("--aim", metavar="JUDGE", help="Pick tune cases by this judge's scores.")
@click.option(
    "--second-opinion",
    is_flag=True,
    help="Ask for one more blind label on cases that have only one.",
)
@click.option("--for-a-sheet", is_flag=True, help="The second opinion will come by `round sheet`.")
@selects
@click.option("--dry-run", is_flag=True, help="Say what it would cover; open nothing.")
@of_a_project
def open_(
    project: Project,
    references: tuple[str, ...],
    reviewers: int,
    overlap: float | None,
    aim: str | None,
    dry_run: bool,
    **chosen: Any,
) -> Answer:
    """Open a round over the cases not yet labelled under a rubric."""
    selection = _selection(**chosen)
    rubrics = [find_rubric(project, reference) for reference in references]
    judge = find_judge(project, aim) if aim is not None else None
    asked = RoundRequest(rubrics, selection, reviewers, overlap, judge)
    if dry_run:
        plan = _with_warnings_said(plan_round(project, asked))
        return Answer({**plan, "id": None}, plan["summary"])
    opened, plan = start_round(project, asked, None)
    text = f"Opened round {opened.number}: {plan['summary']}"
    return Answer({**_with_warnings_said(plan), "id": opened.number}, text)


def _with_warnings_said(plan: RoundPlan) -> RoundPlan:
    for sentence in [*plan["warnings"], plan["reach"]]:
        say(sentence)
    return plan


@rounds.command()
@selects
@of_a_project
@click.argument("number", type=int)
def add(project: Project, number: int, **chosen: Any) -> Answer:
    """Add cases to a round."""
    drawn = add_cases(find_round(project, number), _selection(**chosen), None)
    for key, fields in drawn.lacking.items():
        say(f"Left out {key}: it has no {', '.join(fields)}.")
    count = len(drawn.case_ids)
    return Answer({"added": count, "lacking": drawn.lacking}, f"Added {counted(count, 'case')}.")


@rounds.command("set")
@click.option("--state", type=click.Choice(Round.State.values), help="Closing is final.")
@click.option("--reviewers", type=int, help="Raise the labels for each case to this.")
@click.option("--offer-again", is_flag=True, help="Return handed-back cases to their reviewers.")
@click.option(
    "--cancel-sheet", type=int, metavar="K", help="Put that sheet's cases back in the queue."
)
@of_a_project
@click.argument("number", type=int)
@transaction.atomic
def set_(project: Project, number: int, cancel_sheet: int | None, **changes: Any) -> Answer:
    """Pause, resume or close a round, or ask for more labels."""
    found = find_round(project, number)
    if cancel_sheet is not None:
        reserving.cancel(reserving.find_sheet(found, cancel_sheet), None)
    adjusting.change_round(found, None, **changes)
    progress = progress_of(found)
    closed = progress["state"] == Round.State.CLOSED  # its finding says so
    state = f"Round {number}:" if closed else f"Round {number} is {progress['state']}."
    return Answer(progress, f"{state} {progress['finding']}")


@rounds.command()
@click.option(
    "--for", "name", required=True, help="Any name; an address, if they are or may be a member."
)
@click.option("--out", required=True, help="An .xlsx or .csv file.")
@click.option("--cases", type=int, help=f"[default: all that wait, up to {MOST_CASES}]")
@click.option("--by-two", is_flag=True, help="Raise a round of one reviewer a case to two.")
@of_a_project
@click.argument("number", type=int)
def sheet(
    project: Project, number: int, name: str, out: str, cases: int | None, by_two: bool
) -> Answer:
    """Write a blind sheet, for someone who labels in a spreadsheet."""
    with transaction.atomic(), replacing(Path(out)) as file:
        made = make_sheet(find_round(project, number), name, cases, None, by_two=by_two)
        rows = write_sheet(file, out, made.sheet, None)
    if out.lower().endswith(".csv"):
        say(what_a_csv_lacks(made.sheet))
    back = shlex.join(["goldsmith", "import", "labels", project.slug, out])
    data = {
        "id": made.sheet.number,
        "rows": rows,
        "for": made.sheet.reviewer.name,
        "too_long": made.too_long,
    }
    return Answer(data, f"Wrote {out}. {made.summary}\nWhen it comes back: {back}")


@rounds.command("record-random")
@click.option("--rubric", required=True)
@click.option("--batch", default="", help="[default: the main batch]")
@of_a_project
def record_random(project: Project, rubric: str, batch: str) -> Answer:
    """Record that a batch's cases with imported labels were drawn from it at random.

    Their gold then counts as evidence for the batch, and the calibration says that it relies on
    this statement.
    """
    cases = find_batch(project, batch)
    count = record_imported_as_random(find_rubric(project, rubric), cases, None)
    return Answer({"cases": count}, f"Recorded {counted(count, 'case')} as a sample of {cases}.")


@rounds.command("list")
@of_a_project
def list_rounds(project: Project) -> Answer:
    """Show each round's progress."""
    rows = [progress_of(found) for found in project.rounds.order_by("number")]
    shown = [{**row, "round": row["id"], "progress": row["finding"]} for row in rows]
    return Answer(rows, listing(shown, "round", "rubrics", "state", "progress"))
