from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

from accounts.projects import find_project
from goldsmith.cli.output import Answer, answers, open_file, paragraphs, say, table
from goldsmith.cli.row_bar import row_bar
from goldsmith.exchange.imports import Options, run_import, summary
from labeling.files.source import Source

MAP_HELP = "What a column holds, such as Ask=input. COLUMN can also be keep or ignore."
rubric_option = click.option("--rubric", default="", help="Needed if the project has several.")


@click.group()
def imports() -> None:
    """Import from JSON, JSON Lines, CSV, TSV or xlsx. All or nothing."""


def _pairs(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in given]
    if not all(heading for heading, _, _ in pairs):
        raise click.BadParameter("write it as HEADING=COLUMN, such as Ask=input")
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


def _run(kind: str, project: str, file: str, dry_run: bool, **given: Any) -> Answer:
    found, options = find_project(project), Options(kind, **given)
    with open_file(file) as stream, row_bar(f"Reading {kind}") as advance:
        source = Source(stream, file, options.mapping, advance)
        done = run_import(found, options, source, dry_run=dry_run)
    for notice in done.notices:
        say(notice)
    data = asdict(done) | {"columns": source.columns, "dry_run": dry_run}
    if not dry_run:
        return Answer(data, summary(kind, done.added, done.unchanged))
    outcome = summary(kind, done.added, done.unchanged, "Would add")
    return Answer(data, paragraphs(table(["Column", "Read as"], source.columns.items()), outcome))
