from functools import partial
from pathlib import Path

import click

from accounts.projects import find_project
from exchange.commands.row_bar import Advance, row_bar
from exchange.exporting.exports import KINDS, Rows, write_export
from goldsmith_core.commands.output import Answer, answers, replacing, say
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
    with replacing(Path(out)) as file, row_bar(f"Writing {kind}") as advance:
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
