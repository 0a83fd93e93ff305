"""How every command answers: a sentence or a table for people, one JSON value with --json."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import click
import yaml
from django.core.serializers.json import DjangoJSONEncoder
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from accounts.refusals import Refused
from goldsmith.database import prepare_database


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
        except Refused as refusal:
            if as_json:
                click.echo(json.dumps({"error": str(refusal)}))
            raise
        if as_json:
            click.echo(json.dumps(answer.data, cls=DjangoJSONEncoder, allow_nan=False))
        elif isinstance(answer.text, str):
            click.echo(printable(answer.text))
        else:
            Console(markup=False, highlight=False, emoji=False).print(answer.text)
        if not answer.ok:
            raise click.exceptions.Exit(1)

    return run


def open_file(name: str) -> BinaryIO:
    """A file to read. One that is missing is a refusal, where click would call it wrong usage."""
    try:
        return Path(name).open("rb")
    except OSError as error:
        raise Refused(f"{name} cannot be read: {error.strerror}.") from error


def say(message: str) -> None:
    """Progress and asides, on standard error."""
    click.echo(printable(message), err=True)


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


def as_yaml(data: Any) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=100).rstrip()


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    result = Table(*columns, box=None, pad_edge=False)
    for column in result.columns:
        column.overflow = "fold"
    for row in rows:
        result.add_row(*(Text(printable(str(cell))) for cell in row))
    return result


def _refuse_undecodable(values: Iterable[Any]) -> None:
    for value in values:
        if isinstance(value, tuple):
            _refuse_undecodable(value)
        elif isinstance(value, str) and re.search("[\ud800-\udfff]", value):
            raise Refused(f"The argument {value!r} is not UTF-8 text.")
