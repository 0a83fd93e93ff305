from pathlib import Path

import click

from goldsmith import backups
from goldsmith_core.commands.output import Answer, answers, open_file


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@answers
def backup(file: Path) -> Answer:
    """Write all the data to one file, hidden labels and sealed scores included.

    People can go on working meanwhile.
    """
    rows = backups.back_up(file)
    return Answer({"file": str(file), "rows": rows}, f"Wrote {rows:,} rows to {file}.")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--overwrite", "--force", is_flag=True, help="Replace the data that is there.")
@answers
def restore(file: Path, overwrite: bool) -> Answer:
    """Load a backup, from either database engine into either."""
    open_file(str(file)).close()
    rows = backups.restore(file, overwrite=overwrite)
    return Answer({"rows": rows}, f"Restored {rows:,} rows.")
