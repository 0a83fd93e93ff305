"""One row of a file, which knows where it stands and so can say what is wrong with it."""

import ast
import json
import math
import re
import unicodedata
import warnings
from typing import Any, NamedTuple

from exchange.tables import limits
from goldsmith_core.errors import Refused

# "1,234" is not read as a number: the comma may mark decimals or thousands.
_DECIMAL_COMMA = re.compile(r"[+-]?(0,\d+|\d+,(\d{1,2}|\d{4,}))")
_PYTHON_TEXT = re.compile(r"""(['"])(?:\\.|(?!\1)[^\\])*+\1""")


class Formatted(str):
    """A workbook's cell as it is shown, such as `76%`, with the number behind it."""

    number: float

    @classmethod
    def of(cls, text: str, number: float) -> "Formatted":
        cell = cls(text)
        cell.number = number
        return cell


class Row(NamedTuple):
    where: str  # "cases.csv row 14"
    values: dict[str, Any]  # by column name; an empty cell or a null is None

    def refusal(self, cause: str) -> Refused:
        return Refused(f"{self.where}: {cause}.")

    def text(self, column: str) -> str:
        """The value as text without space around it; empty if there is none."""
        value = self.values.get(column)
        return "" if value is None else trimmed(value)

    def prose(self, column: str) -> str:
        """A note or a reason, the same whichever line ends the file has."""
        return self.text(column).replace("\r\n", "\n").replace("\r", "\n")

    def name(self, column: str, *, required: bool = True) -> str:
        """A short text that names something, such as an id. `007`, `NA` and `null` stay so."""
        name = self.text(column)
        if required and not name:
            raise self.refusal(f"no {column}")
        if isinstance(self.values.get(column), (list, dict)):
            raise self.refusal(f"{column} must be one text or number, not a list or an object")
        if len(name) > limits.NAME_CHARACTERS:
            raise self.refusal(f"{column} is longer than {limits.NAME_CHARACTERS} characters")
        return name

    def number(self, column: str) -> float | None:
        """The value as a finite number; None if there is no value."""
        if isinstance(cell := self.values.get(column), Formatted):
            return float(cell.number)
        text = self.text(column)
        number = as_number(text)
        if text and number is None:
            raise self.refusal(f"{column} is {quoted(text)}, which is not a number")
        return number

    def nested(self, column: str) -> Any:
        """A list or object, which a cell holds as JSON or as pandas writes it."""
        value = self.values.get(column)
        if not isinstance(value, str):
            return value
        try:
            value = _parse(value.strip()) if value.strip() else None
        except (ValueError, SyntaxError, TypeError):
            raise self.refusal(f"{column} is not valid JSON: {quoted(self.text(column))}") from None
        except (RecursionError, MemoryError):
            raise self.refusal(f"{column} {limits.TOO_DEEP}") from None
        if fault := limits.fault_in(value):
            raise self.refusal(f"{column} {fault}")
        return value


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if type(value) is int:
        return str(value)
    # Spreadsheets and pandas hold the id 7 as 7.0.
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return json.dumps(value, ensure_ascii=False)


def trimmed(value: Any) -> str:
    return unicodedata.normalize("NFC", as_text(value)).strip()


def as_number(text: str) -> float | None:
    text = unicodedata.normalize("NFKC", text)
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in text else None


def keyword(text: str) -> str:
    """The form in which a typed word is matched: `Held out` is `held-out`."""
    return re.sub(r"[\s_-]+", "-", unicodedata.normalize("NFKC", text).casefold().strip())


def quoted(text: str) -> str:
    return json.dumps(text if len(text) <= 60 else text[:60] + "…", ensure_ascii=False)


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(text)
        # NumPy prints ['a' 'b'], which Python has just joined into one text.
        if re.search(r"'\s*'", _PYTHON_TEXT.sub("'", text)):
            raise
        return json.loads(json.dumps(value))
