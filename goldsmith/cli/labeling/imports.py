import shlex
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

from accounts.projects import find_project
from goldsmith.cli.output import Answer, answers, listing, open_file, paragraphs, say, table
from goldsmith.cli.row_bar import row_bar
from goldsmith.exchange import withdrawal
from goldsmith.exchange.imports import Options, run_import, summary
from goldsmith_core.errors import Refused
from goldsmith_core.tables import limits
from goldsmith_core.tables.source import Findings

MAP_HELP = "What a column holds, such as Ask=input. COLUMN can also be keep or ignore."
rubric_option = click.option("--rubric", default="", help="Needed if the project has several.")


@click.group()
def imports() -> None:
    """Import from JSON, JSON Lines, CSV, TSV or xlsx. All or nothing."""


def _pairs(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in given]
    if not all(heading for heading, _, _ in pairs):
        raise click.BadParameter(f"write it as {param.metavar}")
    return {heading: column for heading, _, column in pairs}


def _importer(command: Callable[..., Answer]) -> Callable[..., None]:
    """The arguments and options that every import has."""
    shared = [
        click.option("--dry-run", is_flag=True, help="Check every row and add nothing."),
        click.option(
            "--map",
            "mapping",
            multiple=True,
            metavar="HEADING=COLUMN",
            callback=_pairs,
            help=MAP_HELP,
        ),
        click.option("--sheet", default="", help="Which sheet of a workbook to read."),
        click.option(
            "--header-row",
            type=click.IntRange(1, limits.HEADER_ROW),
            help="The row that has the headings, from 1.",
        ),
        click.argument("file", type=click.Path()),
        click.argument("project"),
    ]
    decorated = answers(command)
    for decorate in shared:
        decorated = decorate(decorated)
    return decorated


@imports.command()
@click.option("--batch", default="", help="Name the batch; its ids become BATCH/id.")
@click.option("--monitor", is_flag=True, help="Keep the cases out of every calibration.")
@_importer
def cases(**given: Any) -> Answer:
    """Import cases, under DeepEval's field names."""
    return _run("cases", **given)


@imports.command()
@rubric_option
@click.option(
    "--value",
    "values",
    multiple=True,
    metavar="TEXT=BAND",
    callback=_pairs,
    help="The band that a label means, such as 5=best.",
)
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
@_importer
def scores(**given: Any) -> Answer:
    """Import a judge's scores, or a DeepEval test run."""
    return _run("scores", **given)


@imports.command("list")
@click.argument("project")
@answers
def list_imports(project: str) -> Answer:
    """List the imports of labels."""
    listed = withdrawal.label_imports(find_project(project))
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
@click.argument("project")
@click.argument("number", type=int)
@click.option("--reason", required=True, help="For the audit trail.")
@answers
def withdraw(project: str, number: int, reason: str) -> Answer:
    """Remove the labels that one import added. `import list` gives its number."""
    done = withdrawal.withdraw(find_project(project), number, reason, None)
    return Answer(done._asdict(), withdrawal.outcome(number, done))


def _run(kind: str, project: str, file: str, dry_run: bool, **given: Any) -> Answer:
    into, options = find_project(project), Options(kind, **given)
    with open_file(file) as stream, row_bar(f"Reading {kind}") as advance:
        source = options.source(stream, file, advance)
        try:
            done = run_import(into, options, source, dry_run=dry_run)
        except Refused as refusal:
            if not (hint := _how_to_answer(source.found)):
                raise
            raise Refused(f"{refusal} To say so, add {hint}.") from refusal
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


def _how_to_answer(found: Findings) -> str:
    """The options that answer what the reader asked, if it asked anything."""
    if found.sheets and not found.sheet:
        return "--sheet NAME"
    if found.top and not found.header_row:
        return "--header-row N"
    asked = [("--map", f"{heading}=COLUMN") for heading in found.unclear_columns()]
    asked += [("--value", f"{text}=BAND") for text in found.unclear_values]
    if found.lacks_columns:
        return "--map HEADING=COLUMN, or --header-row N"
    return " ".join(map(shlex.join, asked))
