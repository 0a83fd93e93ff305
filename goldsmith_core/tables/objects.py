"""JSON and JSON Lines. Either may hold a list of objects, or objects one after another."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from goldsmith_core.errors import Refused
from goldsmith_core.tables import limits
from goldsmith_core.tables.rows import Row, as_text, quoted
from goldsmith_core.tables.source import Source

# pandas writes a missing value as NaN.
_DECODER = json.JSONDecoder(parse_constant=lambda word: None if word == "NaN" else float(word))
_SPACE = re.compile(r"\s*")
# An object around the list of rows: a DeepEval test run, or the likes of {"cases": [{…}]}.
_LISTS = ("testCases", "conversationalTestCases", "goldens", "cases", "labels", "scores", "data")
_WRAPPER = re.compile(rf'\{{\s*"(testRunData"|testFile"|({"|".join(_LISTS)})"\s*:\s*\[\s*[{{\]])')
_ONE_LINE = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


def read(text: TextIO, source: Source) -> Iterator[Row]:
    """A row's number is its place in the list, or else its line."""
    window, size = _Window(text, source), source.file.seek(0, io.SEEK_END)
    source.file.seek(0)
    source.found.share = lambda: source.file.tell() / size * window.share_passed()
    for number, value in _values(window):
        where = f"{source.name} row {number}"
        if not isinstance(value, dict):
            raise Refused(f"{where}: expected an object in braces, not {quoted(as_text(value))}.")
        if any(value.values()) or any(part not in (None, "") for part in value.values()):
            yield Row(where, value)
        else:
            source.found.skip(where, "with no value")


def write_list(text: TextIO, rows: Iterable[Mapping[str, object]]) -> None:
    text.write("[")
    for index, row in enumerate(rows):
        text.write(",\n" if index else "\n")
        text.write(_ONE_LINE.encode(row))
    text.write("\n]\n")


def write_lines(text: TextIO, rows: Iterable[Mapping[str, object]]) -> None:
    for row in rows:
        text.write(_ONE_LINE.encode(row) + "\n")


class _Window:
    """A sliding buffer over the text, always large enough for the longest allowed row.

    Streaming parsers were not used because they turn a lone surrogate into "?" without a word,
    and do not say on which line a fault is.
    """

    def __init__(self, text: TextIO, source: Source) -> None:
        self.text, self.name, self.found = text, source.name, source.found
        self.read = 0  # characters
        self.view, self.at, self.line, self.ended = "", 0, 1, False

    def share_passed(self) -> float:
        """How much of the text read so far has been parsed, from 0 to 1."""
        return 1 - (len(self.view) - self.at) / self.read

    def peek(self) -> str:
        while True:
            if not self.ended and len(self.view) - self.at <= limits.ROW_CHARACTERS:
                more = self.text.read(2 * limits.ROW_CHARACTERS)
                self.view, self.at, self.ended = self.view[self.at :] + more, 0, not more
                self.read += len(more)
            elif space := _SPACE.match(self.view, self.at).group():  # type: ignore[union-attr]
                self._advance(self.at + len(space))
            else:
                return self.view[self.at : self.at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self.at += found
        return found

    def value(self) -> Any:
        self.peek()
        try:
            value, end = _DECODER.raw_decode(self.view, self.at)
        except json.JSONDecodeError as error:
            raise self._explain(error) from None
        except RecursionError:
            raise self.refusal(f"the row {limits.TOO_DEEP}") from None
        except ValueError:
            raise self.refusal("a number has too many digits") from None
        if end - self.at > limits.ROW_CHARACTERS:
            raise self.refusal(f"the row {limits.TOO_LONG}")
        self._advance(end)
        return value

    def refusal(self, cause: str) -> Refused:
        return Refused(f"{self.name} line {self.line}: {cause}.")

    def _explain(self, error: json.JSONDecodeError) -> Refused:
        unclosed = error.msg.startswith("Unterminated") and not self.ended
        if unclosed or error.pos - self.at > limits.ROW_CHARACTERS:
            return self.refusal(f"the row {limits.TOO_LONG}")
        rest = self.view[error.pos : error.pos + 30].partition("\n")[0]
        self._advance(error.pos)
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return self.refusal(f"not valid JSON. {cause} at {quoted(rest) if rest else 'its end'}")

    def _advance(self, to: int) -> None:
        self.line += self.view.count("\n", self.at, to)
        self.at = to


def _values(window: _Window) -> Iterator[tuple[int, Any]]:
    if window.take("["):
        yield from enumerate(_listed(window), 1)
    elif _WRAPPER.match(window.view, window.at):
        yield from enumerate(_wrapped(window), 1)
    else:
        yield from _in_sequence(window)
    if window.peek():
        raise window.refusal("not valid JSON. There is more after the ] that ends the list")


def _wrapped(window: _Window, outermost: bool = True) -> Iterator[Any]:
    window.take("{")
    others = []
    while not window.take("}"):
        key = window.value()
        if not window.take(":"):
            raise window.refusal("not valid JSON. Expected a colon")
        if key in _LISTS and window.take("["):
            yield from _listed(window)
        elif key == "testRunData" and outermost and window.peek() == "{":
            yield from _wrapped(window, outermost=False)
        else:
            window.value()
            others.append(quoted(as_text(key)))
        window.take(",")
    if others and not limits.fault_in(others):
        window.found.remark(f"Left out what stands beside the rows: {', '.join(others[:20])}.")


def _listed(window: _Window) -> Iterator[Any]:
    while not window.take("]"):
        yield window.value()
        if not window.take(",") and window.peek() != "]":
            raise window.refusal("not valid JSON. Expected a comma, or the ] that ends the list")


def _in_sequence(window: _Window) -> Iterator[tuple[int, Any]]:
    while window.peek():
        line = window.line
        yield line, window.value()
        window.take(",")
