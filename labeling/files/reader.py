"""The one reader: every import goes through `read_rows`."""

import io
from collections.abc import Callable, Iterator
from typing import IO

from accounts.refusals import Refused
from labeling.files import delimited, limits, objects, workbooks
from labeling.files.columns import IGNORE, Columns, letters, tidy
from labeling.files.formats import SEPARATORS, format_of
from labeling.files.rows import Row
from labeling.files.source import Source
from labeling.files.tables import NoHeader

Unwrap = Callable[[Iterator[Row], Source], Iterator[Row]]
PROGRESS_EVERY = 500  # rows


def read_rows(source: Source, columns: Columns, *unwrap: Unwrap) -> Iterator[Row]:
    """Yields a file's rows by column name. Each `unwrap` flattens one tool's shape first."""
    format_of(source.name)
    size = _size(source.file, source.name)
    columns = columns.mapped(source.mapping)
    rows = _watched(_rows(source.file, source.name, columns), source, size)
    for step in unwrap:
        rows = step(rows, source)
    try:
        yield from _named(rows, source, columns)
    except NoHeader as refusal:
        source.columns.update({heading: tidy(heading) for heading in refusal.headings})
        raise
    found = set(map(letters, source.columns))
    for heading in source.mapping:
        if letters(heading) not in found:
            raise Refused(
                f"{source.name} has no column {heading} to map. "
                f"It has {', '.join(list(source.columns)[:20])}."
            )


def _watched(rows: Iterator[Row], source: Source, size: int) -> Iterator[Row]:
    count = 0
    for count, row in enumerate(rows, 1):
        if source.progress and not count % PROGRESS_EVERY:
            source.progress(count, source.file.tell() / size)
        yield row
    if not count:
        raise Refused(f"{source.name} has no rows of data.")


def _named(rows: Iterator[Row], source: Source, columns: Columns) -> Iterator[Row]:
    headings: list[str] = []
    names: list[str] = []
    for row in rows:
        if list(row.values) != headings:
            headings = list(row.values)
            names = columns.names(headings, row.where)
            _note(source, columns, dict(zip(headings, names, strict=True)))
        values = dict(zip(names, row.values.values(), strict=True))
        values.pop(IGNORE, None)
        for column, value in values.items():
            if fault := limits.fault_in(value):
                raise row.refusal(f"{column} {fault}")
        yield Row(row.where, values)


def _note(source: Source, columns: Columns, names: dict[str, str]) -> None:
    source.columns.update(names)
    if len(source.columns) > limits.COLUMNS:
        raise Refused(f"{source.name} has more than the limit of {limits.COLUMNS:,} columns.")
    for heading, name in names.items():
        if columns.is_guess(heading, name):
            source.notes[f"Read the column {heading} as {name}."] += 1


def _rows(file: IO[bytes], name: str, columns: Columns) -> Iterator[Row]:
    kind = format_of(name)
    file.seek(0)
    if kind == "xlsx":
        yield from workbooks.read(file, name, columns)
        return
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    try:
        if kind in SEPARATORS:
            yield from delimited.read(text, name, columns, SEPARATORS[kind])
        else:
            yield from objects.read(text, name)
    except UnicodeDecodeError:
        raise Refused(
            f'{name} is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8") or as .xlsx.'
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
