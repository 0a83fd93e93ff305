"""CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TextIO

from exchange.tables import grids, limits
from exchange.tables.columns import Columns
from exchange.tables.rows import Row, as_text
from exchange.tables.source import Source
from goldsmith_core.errors import Refused

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first. Text that
# already has such apostrophes gets one more, so that reading can always take one away.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")

csv.field_size_limit(limits.ROW_CHARACTERS)


def read(text: TextIO, source: Source, columns: Columns, usual: str) -> Iterator[Row]:
    tops = {separator: _top(text, source, separator) for separator in (usual, ",", ";", "\t", "|")}
    headers = {s: grids.find_header(top, columns, source.header_row) for s, top in tops.items()}
    separator = _separator(tops, headers)
    if not tops[separator]:
        next(_grid(text, source.name, separator, False), None)  # says why there is no first row
    top, header = tops[separator], headers[separator].place
    # A space after a separator is dropped if the header has one too. Otherwise it is content.
    later = [cell for cells in top[header : header + 1] for cell in cells[1:] if cell]
    spaced = bool(later) and all(cell.startswith(" ") for cell in later)
    grid = _grid(text, source.name, separator, spaced)
    return grids.rows_of(top, grid, source, columns, ragged=False)


def write(
    text: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]], sep: str
) -> None:
    # Every text is quoted, so that a spreadsheet set to another separator cannot cut a formula
    # out of the middle of one.
    writer = csv.writer(text, delimiter=sep, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_guarded, columns))
    writer.writerows([_guarded(row.get(column)) for column in columns] for row in rows)


def _separator(tops: dict[str, list[list[str]]], headers: dict[str, grids.Header]) -> str:
    """Choose the separator: of those that split most rows, the first with the best header."""
    divided = {
        separator: sum(len(cells) > 1 for cells in top) / max(1, sum(map(any, top)))
        for separator, top in tops.items()
    }

    def fit(separator: str) -> tuple[bool, bool, int, float]:
        header, top = headers[separator], tops[separator]
        starts_the_file = header.complete and not any(map(any, top[: header.place]))
        likely = starts_the_file or 2 * divided[separator] > max(divided.values())
        # A separator that is missing from the header is only part of the cells' text.
        in_header = any(len(cells) > 1 for cells in top[header.place : header.place + 1])
        return likely, header.complete, header.known, divided[separator] * in_header

    return max(tops, key=fit)


def _top(text: TextIO, source: Source, separator: str) -> list[list[str]]:
    top = []
    # Under the right separator, `_grid` reports the fault with its row.
    with suppress(csv.Error, _TooLong):
        for cells in islice(_records(text, delimiter=separator), grids.rows_to_search(source)):
            top.append([_heading(cell) for cell in cells[: limits.COLUMNS + 1]])
    return top


def _heading(cell: str) -> str:
    return cell[: limits.NAME_CHARACTERS].replace('"', "")


def _grid(text: TextIO, name: str, separator: str, spaced: bool) -> Iterator[list[str]]:
    done = 0
    try:
        for cells in _records(text, delimiter=separator, skipinitialspace=spaced, strict=True):
            yield [_unguarded(cell) for cell in cells]
            done += 1
    except (csv.Error, _TooLong) as error:
        cause = (
            f"it {limits.TOO_LONG}, or a quote is never closed"
            if isinstance(error, _TooLong) or "field limit" in str(error)
            else 'a quote is never closed, or text follows it. Inside quotes, write " as ""'
        )
        raise Refused(f"{name} row {done + 1}: {cause}.") from None


class _TooLong(Exception):
    pass


def _records(text: TextIO, **dialect: Any) -> Iterator[list[str]]:
    """`csv.reader`, with a limit on a row however many lines it spans."""
    most = room = 2 * limits.ROW_CHARACTERS  # as written, with each quote doubled

    def lines() -> Iterator[str]:
        nonlocal room
        while line := text.readline(room + 1):
            if (room := room - len(line)) < 0:
                raise _TooLong
            yield line

    text.seek(0)
    for cells in csv.reader(lines(), **dialect):
        if most - room > limits.ROW_CHARACTERS < sum(map(len, cells)):
            raise _TooLong
        room = most
        yield cells


def _guarded(value: Any) -> str | float:
    if type(value) in (int, float):
        return value
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
