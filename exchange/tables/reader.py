"""The one reader: every import goes through `read_rows`.

Each row and column that it does not hand on is named in `source.found`. The caller ends with
`source.refuse_unusable()`, so that its own objections to rows are listed with the reader's.
"""

import io
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from time import monotonic
from typing import IO, Any

from exchange.tables import delimited, limits, objects, parquet, workbooks
from exchange.tables.columns import IGNORE, Columns, letters
from exchange.tables.formats import SEPARATORS, format_of
from exchange.tables.headings import register
from exchange.tables.nested_values import with_dotted_headings
from exchange.tables.rows import Row
from exchange.tables.source import Source
from goldsmith_core.errors import Refused

Unwrap = Callable[[Iterator[Row], Source], Iterator[Row]]
BROKEN_CHARACTERS = "Broken characters, each replaced with \N{REPLACEMENT CHARACTER}: {count}."
PROGRESS_ROWS, PROGRESS_SECONDS = 500, 1.0  # whichever comes first


def read_rows(source: Source, columns: Columns, *unwrap: Unwrap) -> Generator[Row]:
    """Yields a file's rows by column name. Each `unwrap` flattens one tool's shape first."""
    _check_choices(source)
    size = _size(source.file, source.name)
    columns = columns.mapped(source.mapping)
    source.found.restart()
    rows = _watched(_rows(source, columns), source, size)
    for step in unwrap:
        rows = step(rows, source)
    yield from _named(rows, source, columns)
    found = set(map(letters, source.found.columns))
    for heading in () if source.found.are_traces or source.is_joined else source.mapping:
        if letters(heading) not in found:
            raise Refused(
                f"{source.name} has no column {heading} to map. "
                f"It has {', '.join(list(source.found.columns)[:20])}."
            )


def _check_choices(source: Source) -> None:
    kind = format_of(source.name)
    if source.sheet and kind != "xlsx":
        raise Refused(f"{source.name} is not a workbook, so it has no sheet to choose.")
    if source.rows and kind not in ("json", "jsonl"):
        raise Refused(f"{source.name} is not JSON, so its rows are under no key.")
    if source.header_row and kind in ("json", "jsonl", "parquet"):
        raise Refused(f"{source.name} is not a table, so it has no header row to choose.")


def _watched(rows: Iterator[Row], source: Source, size: int) -> Iterator[Row]:
    count, told = 0, monotonic()
    for count, row in enumerate(rows, 1):
        due = not count % PROGRESS_ROWS or monotonic() - told > PROGRESS_SECONDS
        if due and source.progress:
            share = source.found.share
            source.reading(count, share() if share else source.file.tell() / size)
            told = monotonic()
        yield row
    source.found.rows = count
    if not count:
        raise Refused(" ".join([f"{source.name} has no rows of data.", *source.found.notices()]))


def _named(rows: Iterator[Row], source: Source, columns: Columns) -> Iterator[Row]:
    headings: list[str] = []
    names: list[str] = []
    for row in rows:
        cells = row.values if source.found.are_traces else with_dotted_headings(row.values, columns)
        if source.found.are_traces:
            names = list(cells)
        elif list(cells) != headings:
            headings = list(cells)
            names = register(headings, row.where, source, columns)
        values = dict(zip(names, cells.values(), strict=True))
        values.pop(IGNORE, None)
        with source.rejecting(row.where):
            _make_storable(named := Row(row.where, values), source, columns)
            yield named


def _make_storable(row: Row, source: Source, columns: Columns) -> None:
    for column, value in row.values.items():
        if (fault := limits.fault_in(value)) and fault != limits.TOO_DEEP:
            row.values[column], broken = limits.mended(value)
            source.found.notes += Counter({BROKEN_CHARACTERS: broken})
            fault = limits.fault_in(row.values[column])
        if fault and not _is_sound_json(column, row.values[column], columns):
            raise row.refusal(f"{column} {fault}")


def _is_sound_json(column: str, cell: Any, columns: Columns) -> bool:
    """A list is as long in a cell as in a JSON file, where the limit is on each text in it."""
    if column not in columns.nested or not isinstance(cell, str):
        return False
    try:
        return isinstance(Row("", {column: cell}).nested(column), list | dict)
    except Refused:
        return False


def _rows(source: Source, columns: Columns) -> Iterator[Row]:
    kind, file = format_of(source.name), source.file
    file.seek(0)
    if kind == "xlsx":
        yield from workbooks.read(source, columns)
        return
    if kind == "parquet":
        yield from parquet.read(source)
        return
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    try:
        if kind in SEPARATORS:
            yield from delimited.read(text, source, columns, SEPARATORS[kind])
        else:
            yield from objects.read(text, source, columns)
    except UnicodeDecodeError:
        raise Refused(
            f"{source.name} is not UTF-8 text. "
            'Save it as UTF-8 (in Excel, "CSV UTF-8") or as .xlsx.'
        ) from None
    finally:
        if not file.closed:
            text.detach()  # The file is the caller's to close.


def _size(file: IO[bytes], name: str) -> int:
    size = file.seek(0, io.SEEK_END)
    if size == 0:
        raise Refused(f"{name} is empty.")
    if size > limits.FILE_BYTES:
        raise Refused(f"{name} is larger than the limit of {limits.FILE_SIZE}. Split it.")
    return size
