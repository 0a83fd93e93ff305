"""CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TextIO

from accounts.refusals import Refused
from labeling.files import limits, tables
from labeling.files.columns import Columns
from labeling.files.rows import Row, as_text

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first. Text that
# already has such apostrophes gets one more, so that reading can always take one away.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")

csv.field_size_limit(limits.ROW_CHARACTERS)


def read(text: TextIO, name: str, columns: Columns, usual: str) -> Iterator[Row]:
    """The separator is the one under which the file has a header; `usual` wins a tie."""
    tops = {separator: _top(text, name, separator) for separator in (usual, ",", ";", "\t", "|")}
    separator = max(tops, key=lambda separator: _fit(tops[separator], columns))
    header = tables.find_header(tops[separator], columns)
    if header is None:
        raise tables.no_header(name, tops[separator], columns)
    # Space after a separator is layout where the header has it too, and otherwise content.
    later = [cell for cell in tops[separator][header][1:] if cell]
    spaced = bool(later) and all(cell.startswith(" ") for cell in later)
    return tables.rows_below(header, _grid(text, name, separator, spaced), name, columns)


def write(text: TextIO, columns: Sequence[str], rows: Iterable[dict[str, Any]], sep: str) -> None:
    # Every text is quoted, so that a spreadsheet set to another separator cannot cut a formula
    # out of the middle of one.
    writer = csv.writer(text, delimiter=sep, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_guarded, columns))
    writer.writerows([_guarded(row.get(column)) for column in columns] for row in rows)


def _fit(top: list[list[str]], columns: Columns) -> tuple[int, int]:
    known = max((columns.known_among(cells) for cells in top), default=0)
    return known, 0 if known else sum(map(len, top[:1]))


def _top(text: TextIO, name: str, separator: str) -> list[list[str]]:
    top = []
    reader = csv.reader(_lines(text, name), delimiter=separator)
    with suppress(csv.Error):  # Under the right separator, `_grid` reports it with its row.
        for cells in islice(reader, tables.HEADER_WITHIN):
            top.append([_heading(cell) for cell in cells[: limits.COLUMNS]])
    return top


def _heading(cell: str) -> str:
    return cell[: limits.NAME_CHARACTERS].replace('"', "")


def _grid(text: TextIO, name: str, separator: str, spaced: bool) -> Iterator[list[str]]:
    lines = _lines(text, name)
    done = 0
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True):
            yield [_unguarded(cell) for cell in cells]
            done += 1
    except csv.Error as error:
        cause = (
            f"it {limits.TOO_LONG}, or a quote is never closed"
            if "field limit" in str(error)
            else 'a quote is never closed, or text follows it. Inside quotes, write " as ""'
        )
        raise Refused(f"{name} row {done + 1}: {cause}.") from None


def _lines(text: TextIO, name: str) -> Iterator[str]:
    text.seek(0)
    for number, line in enumerate(iter(lambda: text.readline(limits.ROW_CHARACTERS + 1), ""), 1):
        if len(line) > limits.ROW_CHARACTERS:
            raise Refused(f"{name}: line {number} {limits.TOO_LONG}.")
        yield line


def _guarded(value: Any) -> str | float:
    if type(value) in (int, float):
        return value
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
