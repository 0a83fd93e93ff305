"""The one reader: every import goes through `read_rows`."""

import io
from collections.abc import Iterator
from typing import IO

from accounts.refusals import Refused
from labeling.files import delimited, limits, objects, workbooks
from labeling.files.columns import Columns
from labeling.files.formats import SEPARATORS, format_of
from labeling.files.rows import Row
from labeling.files.source import Source


def read_rows(source: Source, columns: Columns) -> Iterator[Row]:
    file, name = source.file, source.name
    empty = True
    for row in _rows(file, name, columns):
        for column, value in row.values.items():
            if fault := limits.fault_in(value):
                raise row.refusal(f"{column} {fault}")
        empty = False
        yield row
    if empty:
        raise Refused(f"{name} has no rows of data.")


def _rows(file: IO[bytes], name: str, columns: Columns) -> Iterator[Row]:
    kind = format_of(name)
    _check_size(file, name)
    if kind == "xlsx":
        yield from workbooks.read(file, name, columns)
        return
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    try:
        if kind in SEPARATORS:
            yield from delimited.read(text, name, columns, SEPARATORS[kind])
        else:
            yield from objects.read(text, name, columns)
    except UnicodeDecodeError:
        raise Refused(
            f'{name} is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8") or as .xlsx.'
        ) from None
    finally:
        if not file.closed:
            text.detach()  # The file is the caller's to close.


def _check_size(file: IO[bytes], name: str) -> None:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if size == 0:
        raise Refused(f"{name} is empty.")
    if size > limits.FILE_BYTES:
        raise Refused(f"{name} is larger than the limit of {limits.FILE_SIZE}. Split it.")
