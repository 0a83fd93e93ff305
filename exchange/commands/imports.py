import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import click

from accounts.arguments import of_a_project
from accounts.models import Project
from accounts.projects import find_project
from exchange.commands import reading, traces
from exchange.files.outcome import Imported
from exchange.importing import case_imports, withdrawal
from exchange.importing.imports import Options, destination, run_import, summary
from exchange.tables.source import Source
from goldsmith_core.commands.output import (
    Answer,
    answers,
    listing,
    paragraphs,
    say,
    table,
    together,
)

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
@click.option("--monitor", is_flag=True, help="Real answers, for the watch. They never calibrate.")
@click.option("--experiment", is_flag=True, help="As --monitor, but with no alarm or refutation.")
@click.option("--sessions", is_flag=True, help="Of traces: one conversation a session.")
@click.option("--span", multiple=True, metavar="NAME", help="Of traces: the span that is the case.")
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
    """Import human labels: a label a row, a reviewer a column, or a blind sheet."""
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
@click.option("--cases", is_flag=True, help="List the imports of cases instead.")
@of_a_project
def list_imports(project: Project, cases: bool) -> Answer:
    """List the imports of labels."""
    if cases:
        found = case_imports.case_imports(project)
        shown = [{**one, **_dated(one), "id": f"cases-{one['id']}"} for one in found]
        return Answer(found, listing(shown, "id", "at", "batch", "cases", "withdrawn"))
    listed = withdrawal.label_imports(project)
    rows = [{**one, **_dated(one), "reviewers": _by_reviewer(one["reviewers"])} for one in listed]
    return Answer(listed, listing(rows, "id", "at", "by", "rubric", "reviewers", "withdrawn"))


@imports.command()
@click.option("--reason", required=True, help="For the audit trail.")
@of_a_project
@click.argument("number")
def withdraw(project: Project, number: str, reason: str) -> Answer:
    """Remove the labels or cases that one import added. `import list` gives its number."""
    if not (named := re.fullmatch(r"(cases-)?([0-9]{1,18})", number)):
        raise click.BadParameter("Give a number such as 3, or cases-3.", param_hint="NUMBER")
    pk = int(named[2])
    if named[1]:
        removed = case_imports.withdraw(project, pk, reason, None)
        return Answer(removed, case_imports.outcome(pk, removed))
    done = withdrawal.withdraw(project, pk, reason, None)
    return Answer(asdict(done), withdrawal.outcome(pk, done))


def _run(kind: str, project: str, file: str, dry_run: bool, **given: Any) -> Answer:
    into = find_project(project)

    def work(options: Options, source: Source) -> Imported:
        return run_import(into, options, [source], dry_run=dry_run)

    done, source = traces.read_asking(kind, file, given, work)
    for notice in done.notices:
        say(notice)
    found = source.found
    read = {"sheet": found.sheet, "header_row": found.header_row, "columns": found.columns}
    data = asdict(done) | read | {"dry_run": dry_run}
    outcome = summary(kind, done.added, done.unchanged, "Would add" if dry_run else "Added")
    if done.reviewers:
        outcome += f"\nIn the file: {_by_reviewer(done.reviewers)}."
    if kind == "cases" and done.added:
        where = Options(**{name: given[name] for name in ("batch", "monitor", "experiment")})
        outcome += f"\n{destination(into, where)}"
    if number := f"cases-{done.case_import}" if done.case_import else done.label_import:
        outcome += f"\nIf that is wrong: goldsmith import withdraw {project} {number}"
    if not dry_run:
        return Answer(data, outcome)
    sheet = found.sheet and f" of the sheet {found.sheet}"
    header = f"The header is row {found.header_row}{sheet}." if found.header_row else ""
    columns = table(["Column", "Read as"], found.columns.items()) if found.columns else ""
    return Answer(data, paragraphs(header, columns, outcome))


def _dated(imported: Mapping[str, Any]) -> dict[str, object]:
    return {"at": f"{imported['at']:%Y-%m-%d %H:%M}", "withdrawn": bool(imported["withdrawn_at"])}


def _by_reviewer(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} from {name}" for name, count in counts.items())
