from dataclasses import asdict
from functools import partial
from typing import Any

import click

from accounts.models import Project
from accounts.projects import find_project
from goldsmith.cli import reading
from goldsmith.cli.arguments import of_a_project, together
from goldsmith.cli.output import Answer, answers, listing, paragraphs, say, table
from goldsmith.exchange import withdrawal
from goldsmith.exchange.imports import run_import, summary

rubric_option = click.option("--rubric", default="", help="Needed if the project has several.")
_importer = together(  # the arguments and options that every import has
    click.argument("project"),
    click.argument("file", type=click.Path()),
    reading.reads_a_file,
    click.option("--dry-run", is_flag=True, help="Check every row and add nothing."),
    answers,
)


@click.group()
def imports() -> None:
    """Import from JSON, JSON Lines, CSV, TSV or xlsx. All or nothing."""


@imports.command()
@click.option("--batch", default="", help="Name the batch; its ids become BATCH/id.")
@click.option("--monitor", is_flag=True, help="Keep the cases out of every calibration.")
@click.option("--sessions", is_flag=True, help="Of traces: one conversation a session.")
@reading.role_values
@_importer
def cases(**given: Any) -> Answer:
    """Import cases, under DeepEval's field names, or a tracing tool's export."""
    return _run("cases", **given)


@imports.command()
@rubric_option
@reading.reviewer
@reading.band_values
@_importer
def labels(**given: Any) -> Answer:
    """Import human labels: a label a row, or a reviewer a column."""
    return _run("labels", **given)


@imports.command()
@rubric_option
@_importer
def rulings(**given: Any) -> Answer:
    """Import rulings on cases whose labels are here already."""
    return _run("rulings", **given)


@imports.command()
@rubric_option
@click.option("--judge", required=True, help="An id for the judge that gave them.")
@reading.passing
@reading.scale
@_importer
def scores(**given: Any) -> Answer:
    """Import a judge's scores, or a DeepEval test run."""
    return _run("scores", **given)


@imports.command("list")
@of_a_project
def list_imports(project: Project) -> Answer:
    """List the imports of labels."""
    listed = withdrawal.label_imports(project)
    rows = [
        {
            **one,
            "at": f"{one['at']:%Y-%m-%d %H:%M}",
            "reviewers": _by_reviewer(one["reviewers"]),
            "withdrawn": bool(one["withdrawn_at"]),
        }
        for one in listed
    ]
    return Answer(listed, listing(rows, "id", "at", "by", "rubric", "reviewers", "withdrawn"))


@imports.command()
@click.option("--reason", required=True, help="For the audit trail.")
@of_a_project
@click.argument("number", type=int)
def withdraw(project: Project, number: int, reason: str) -> Answer:
    """Remove the labels that one import added. `import list` gives its number."""
    done = withdrawal.withdraw(project, number, reason, None)
    return Answer(asdict(done), withdrawal.outcome(number, done))


def _run(kind: str, project: str, file: str, dry_run: bool, **given: Any) -> Answer:
    work = partial(run_import, find_project(project), dry_run=dry_run)
    done, source = reading.read_asking(kind, file, given, work)
    for notice in done.notices:
        say(notice)
    found = source.found
    read = {"sheet": found.sheet, "header_row": found.header_row, "columns": found.columns}
    data = asdict(done) | read | {"dry_run": dry_run}
    outcome = summary(kind, done.added, done.unchanged, "Would add" if dry_run else "Added")
    if done.reviewers:
        outcome += f"\nIn the file: {_by_reviewer(done.reviewers)}."
    if done.label_import:
        outcome += f"\nIf that is wrong: goldsmith import withdraw {project} {done.label_import}"
    if not dry_run:
        return Answer(data, outcome)
    sheet = found.sheet and f" of the sheet {found.sheet}"
    header = f"The header is row {found.header_row}{sheet}." if found.header_row else ""
    columns = table(["Column", "Read as"], found.columns.items())
    return Answer(data, paragraphs(header, columns, outcome))


def _by_reviewer(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} from {name}" for name, count in counts.items())
