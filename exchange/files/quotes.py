"""A case's text, as a row of labels, rulings or scores repeats it. It shows a wrong id."""

import unicodedata
from collections.abc import Iterable
from typing import Any

from exchange.files import case_columns
from exchange.tables.rows import Row, as_text

FIELDS = ("input", "actual_output")
ALIASES = {field: case_columns.ALIASES[field] for field in FIELDS}
ANY = ""  # in place of a field, for a cell that may or may not be the case's text

Quotes = tuple[tuple[str, int], ...]  # fields, each with the `fingerprint` of its text


def quotes_in(row: Row, otherwise: Iterable[str] = ()) -> Quotes:
    """With neither field in the row, one of the columns in `otherwise` has to hold such a text."""
    named = tuple((field, fingerprint(row.values[field])) for field in FIELDS if row.text(field))
    return named or tuple((ANY, fingerprint(row.values[c])) for c in otherwise if row.text(c))


def fingerprint(text: Any) -> int:
    """The same for texts that differ in spacing or letter case. It holds within one process."""
    return hash("".join(unicodedata.normalize("NFKC", as_text(text)).casefold().split()))
