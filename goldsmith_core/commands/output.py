"""How every command answers: a sentence or a table for people, one JSON value with --json."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce, wraps
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

import click
from django.core.serializers.json import DjangoJSONEncoder
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from goldsmith_core.commands.terminal import printable
from goldsmith_core.database import prepare_database
from goldsmith_core.errors import Refused
from goldsmith_core.outages import outage_behind
from goldsmith_core.yaml_definitions import MOST_BYTES


class Answer(NamedTuple):
    data: Any
    text: RenderableType
    ok: bool = True  # false makes the exit status 1


def answers(command: Callable[..., Answer]) -> Callable[..., None]:
    """Give a command --json and a prepared database, and print what it returns."""

    @click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
    @wraps(command)
    def run(*, as_json: bool, **arguments: Any) -> None:
        try:
            _refuse_undecodable(arguments.values())
            prepare_database()
            answer = command(**arguments)
        except Exception as error:
            if (why := str(error) if isinstance(error, Refused) else outage_behind(error)) is None:
                raise
            if as_json:
                click.echo(json.dumps({"error": why}))
            raise Refused(why) from error
        if as_json:
            click.echo(json.dumps(answer.data, cls=DjangoJSONEncoder, allow_nan=False))
        elif isinstance(answer.text, str):
            click.echo(printable(answer.text))
        else:
            Console(markup=False, highlight=False, emoji=False).print(answer.text, crop=False)
        if not answer.ok:
            raise click.exceptions.Exit(1)

    return run


def open_file(name: str) -> BinaryIO:
    """Open a file to read. A missing one exits with 1 (refused), not click's 2 (wrong usage)."""
    try:
        return Path(name).open("rb")
    except OSError as error:
        raise Refused(f"{name} cannot be read: {error.strerror}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A write that fails half-way leaves an earlier file of that name as it was."""
    draft = path.parent / f".goldsmith-{os.getpid()}.part"
    try:
        if path.is_dir():
            raise Refused(f"{path} cannot be written: it is a folder.")
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Refused(f"{path} cannot be written: {error.strerror}.") from error


def definition_in(name: str) -> bytes:
    """A rubric's or judge's file, cut one byte past the limit so that its reader refuses it."""
    with open_file(name) as stream:
        return stream.read(MOST_BYTES + 1)


def say(message: str) -> None:
    """Progress and asides, on standard error."""
    click.echo(printable(message), err=True)


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    result = Table(*columns, box=None, pad_edge=False)
    for column in result.columns:
        column.overflow = "fold"
    for row in rows:
        result.add_row(*(Text(printable(str(cell))) for cell in row))
    return result


def listing(rows: Sequence[Mapping[str, Any]], *keys: str) -> RenderableType:
    """A table of these keys of each row, which also head its columns."""
    if not rows:
        return "There are none."
    headings = [key.replace("_", " ").capitalize() for key in keys]
    return table(headings, ([_cell(row[key]) for key in keys] for row in rows))


def paragraphs(*parts: RenderableType) -> Group:
    """Sentences and tables with a blank line between them. Empty ones are left out."""
    shown = [_unbroken(part) if isinstance(part, str) else part for part in parts if part]
    return Group(*[piece for part in shown for piece in ("", part)][1:])


def _unbroken(sentence: str) -> Text:
    # Wrapping is left to the terminal, so that grep finds a sentence and a command can be pasted.
    return Text(printable(sentence), no_wrap=True, overflow="ignore")


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else value


def _refuse_undecodable(values: Iterable[Any]) -> None:
    for value in values:
        if isinstance(value, tuple):
            _refuse_undecodable(value)
        elif isinstance(value, str) and re.search("[\ud800-\udfff]", value):
            raise Refused(f"The argument {value!r} is not UTF-8 text.")


Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    """One decorator that does what these do, written one above the other."""
    return lambda command: reduce(lambda made, decorate: decorate(made), decorators[::-1], command)
