from dataclasses import asdict

import click

from accounts.projects import find_project
from goldsmith.cli.output import Answer, answers, open_file, say
from labeling.files.source import Source
from labeling.rubrics import find_rubric
from labeling.transfer.cases import import_cases
from labeling.transfer.labels import import_labels
from labeling.transfer.outcome import Imported, counted


@click.group()
def imports() -> None:
    """Import from JSON, JSON Lines, CSV, TSV or xlsx. All or nothing."""


@imports.command()
@click.argument("project")
@click.argument("file", type=click.Path())
@click.option("--batch", default="", help="Name the batch; its ids become BATCH/id.")
@click.option("--monitor", is_flag=True, help="Keep the cases out of every calibration.")
@answers
def cases(project: str, file: str, batch: str, monitor: bool) -> Answer:
    """Import cases, under DeepEval's field names."""
    found = find_project(project)
    with open_file(file) as stream:
        done = import_cases(found, Source(stream, file), batch=batch, monitor=monitor)
    return _answer(done, "case")


@imports.command()
@click.argument("project")
@click.argument("file", type=click.Path())
@click.option("--rubric", required=True)
@answers
def labels(project: str, file: str, rubric: str) -> Answer:
    """Import human labels made elsewhere."""
    found = find_rubric(find_project(project), rubric)
    with open_file(file) as stream:
        return _answer(import_labels(found, Source(stream, file)), "label")


def _answer(done: Imported, noun: str) -> Answer:
    for notice in done.notices:
        say(notice)
    return Answer(asdict(done), f"Added {counted(done.added, noun)}; {done.unchanged:,} unchanged.")
