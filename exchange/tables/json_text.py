"""Reading JSON text one value at a time."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TextIO

from exchange.tables import limits
from exchange.tables.rows import quoted
from goldsmith_core.errors import Refused

# pandas writes a missing value as NaN.
_DECODER = json.JSONDecoder(parse_constant=lambda word: None if word == "NaN" else float(word))
_SPACE = re.compile(r"\s*")


class JsonText:
    """A sliding buffer over the text, always large enough for the longest allowed row.

    Streaming parsers were not used because they turn a lone surrogate into "?" without a word,
    and do not say on which line a fault is.
    """

    def __init__(
        self, text: TextIO, name: str, may_be_long: Callable[[Any], bool] | None = None
    ) -> None:
        """The buffer grows for a longer value only if `may_be_long` could allow it."""
        self.text, self.name, self.may_be_long = text, name, may_be_long
        text.seek(0)
        self.read = 0  # characters
        self.view, self.at, self.line, self.ended = "", 0, 1, False

    def share_passed(self) -> float:
        """How much of the text read so far has been parsed, from 0 to 1."""
        return 1 - (len(self.view) - self.at) / self.read

    def peek(self) -> str:
        while True:
            if not self.ended and len(self.view) - self.at <= limits.ROW_CHARACTERS:
                self._read(2 * limits.ROW_CHARACTERS)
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
            held = len(self.view) - self.at
            if self.may_be_long and self._is_cut(error) and held < limits.TRACE_CHARACTERS:
                self._read(min(held, limits.TRACE_CHARACTERS - held))
                return self.value()
            if self.may_be_long and self._is_cut(error):
                most = f"{limits.TRACE_CHARACTERS:,} for traces"
                raise self.refusal(f"the row {limits.TOO_LONG}, or {most}") from None
            raise self._explain(error) from None
        except RecursionError:
            raise self.refusal(f"the row {limits.TOO_DEEP}") from None
        except ValueError:
            raise self.refusal("a number has too many digits") from None
        if end - self.at > limits.ROW_CHARACTERS and not (
            self.may_be_long and self.may_be_long(value)
        ):
            raise self.refusal(f"the row {limits.TOO_LONG}")
        self._advance(end)
        return value

    def items(self) -> Iterator[Any]:
        """The values of the list whose [ was just taken."""
        while not self.take("]"):
            yield self.value()
            if not self.take(",") and self.peek() != "]":
                raise self.refusal("not valid JSON. Expected a comma, or the ] that ends the list")

    def members(self) -> Iterator[str]:
        """The keys of the object whose { was just taken. The caller reads each key's value."""
        while not self.take("}"):
            key = self.value()
            if not isinstance(key, str) or not self.take(":"):
                raise self.refusal("not valid JSON. Expected a key in quotes and a colon")
            yield key
            self.take(",")

    def refusal(self, cause: str) -> Refused:
        return Refused(f"{self.name} line {self.line}: {cause}.")

    def _read(self, characters: int) -> None:
        more = self.text.read(characters)
        self.view, self.at, self.ended = self.view[self.at :] + more, 0, not more
        self.read += len(more)

    def _is_cut(self, error: json.JSONDecodeError) -> bool:
        """Whether the buffer merely ends there, perhaps inside a word or an escape."""
        at_the_end = error.msg.startswith("Unterminated") or len(self.view) - error.pos < 20
        return at_the_end and not self.ended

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
