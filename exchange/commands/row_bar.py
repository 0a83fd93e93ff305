"""A progress bar for the rows of a file, on standard error and only on a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

Advance = Callable[[int, float | None], None]  # rows so far, and the share done if it is known


@contextmanager
def row_bar(title: str) -> Iterator[Advance]:
    console = Console(stderr=True)
    columns = (title, BarColumn(), TaskProgressColumn(), "{task.fields[rows]:,} rows")
    with Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(title, total=None, rows=0)

        def advance(rows: int, share: float | None) -> None:
            bar.update(task, rows=rows, completed=share, total=None if share is None else 1)

        yield advance
