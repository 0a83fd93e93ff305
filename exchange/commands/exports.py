import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import click

from accounts.projects import find_project
from exchange.commands.row_bar import Advance, row_bar
from exchange.exporting.exports import KINDS, Rows, write_export
from goldsmith_core.commands.output import Answer, answers, say
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted


@click.command()
@click.argument("kind", type=click.Choice(KINDS))
@click.argument("project")
@click.option("--out", required=True, help="A .json, .jsonl, .csv, .tsv or .xlsx file.")
@click.option("--rubric", default="", help="Needed if the project has several.")
@click.option("--judge", default="", help="For scores; needed if the project has several.")
@answers
def export(kind: str, project: str, out: str, rubric: str, judge: str) -> Answer:
    """Export in the format that the file's name gives.

    Labels on cases that are not complete, and sealed scores, are withheld.
    """
    found = find_project(project)
    with _replacing(Path(out)) as file, row_bar(f"Writing {kind}") as advance:
        track = partial(_counting, advance)
        done = write_export(found, kind, file, out, rubric=rubric, judge=judge, track=track)
    if done.withheld:
        say(done.withheld)
    return Answer(done._asdict(), f"Wrote {counted(done.rows, 'row')} to {out}.")


def _counting(advance: Advance, rows: Rows) -> Rows:
    for count, row in enumerate(rows):
        if not count % 500:
            advance(count, None)
        yield row


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """An export that fails half-way leaves an earlier file of that name as it was."""
    draft = path.parent / f".goldsmith-{os.getpid()}.part"
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Refused(f"{path} cannot be written: {error.strerror}.") from error
