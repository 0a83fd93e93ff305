"""Asking where the question and the answer are, in traces that do not say."""

import shlex
from collections.abc import Callable
from typing import Any, TypeVar

import click

from exchange.commands import reading
from exchange.importing.imports import Options
from exchange.tables.source import Source, TraceShape
from exchange.traces.shapes import TARGETS, Places, UnclearTraces
from goldsmith_core.commands.output import say
from goldsmith_core.commands.terminal import printable
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted

T = TypeVar("T")


def read_asking(
    kind: str, file: str, given: dict[str, Any], work: Callable[[Options, Source], T]
) -> tuple[T, Source]:
    """As `reading.read_asking`, with the questions about traces too."""
    answers: dict[str, Places] = {}
    while True:
        try:
            return reading.read_asking(kind, file, given | {"traces": answers}, work)
        except UnclearTraces as unclear:
            asked = [shape for shape in unclear.shapes if _open(shape)]
            if not asked or not reading.is_a_terminal() or asked[0]["shape"] in answers:
                shown = [str(unclear), *map(_listing, unclear.shapes), _how_to_answer(asked)]
                raise Refused("\n\n".join(filter(None, shown))) from None
            say(str(unclear))
        answers |= {shape["shape"]: _ask(shape) for shape in asked}


def _open(shape: TraceShape) -> list[str]:
    return [target for target in TARGETS if target not in shape["places"]]


def _listing(shape: TraceShape) -> str:
    lines = [f"{counted(shape['traces'], 'trace')} like {shape['example']}:"]
    width, span = min(40, max(len(each["field"]) for each in shape["fields"])), None
    for number, each in enumerate(shape["fields"], 1):
        if span != each["span"]:
            lines.append(f"  Span: {(span := each['span'])}")
        lines.append(f"  {number:>4}  {each['field']:<{width}}  {each['sample']}")
    return "\n".join(map(printable, lines))


def _ask(shape: TraceShape) -> Places:
    say(_listing(shape))
    places, numbers = dict(shape["places"]), click.IntRange(0, len(shape["fields"]))
    for target in _open(shape):
        text = f"The number of the {TARGETS[target]} (0 leaves these traces out)"
        if not (number := click.prompt(text, type=numbers, err=True)):
            return {target: [] for target in TARGETS}
        chosen = shape["fields"][number - 1]
        places[target] = [chosen["span"], chosen["field"]]
    return places


def _how_to_answer(shapes: list[TraceShape]) -> str:
    if not shapes:
        return ""
    needs_a_span = any(not shape["places"] for shape in shapes)
    words = [*reading.this_command(), *["--span", "SPAN"] * needs_a_span]
    for shape in shapes:
        words += [word for target in _open(shape) for word in ("--map", f"FIELD={target}")]
    blanks = "SPAN and each FIELD" if needs_a_span else "each FIELD"
    return f"To say so, fill in {blanks}. The project keeps the answer.\n  {shlex.join(words)}"
