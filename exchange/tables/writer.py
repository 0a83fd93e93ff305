"""The one writer: every export goes through `write_rows`, and reads back unchanged."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO

from exchange.tables import delimited, objects, workbooks
from exchange.tables.formats import SEPARATORS, format_of
from goldsmith_core.errors import Refused


def write_rows(
    file: IO[bytes], name: str, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> int:
    """Writes in the format that `name` gives, and returns the number of rows.

    A table gets `columns`, with lists and objects as JSON in a cell. JSON gets each row as it is.
    """
    kind = format_of(name)
    if kind == "parquet":
        raise Refused(f"{name}: Goldsmith reads Parquet, but does not write it. Use .jsonl.")
    written = 0

    def counted() -> Iterator[Mapping[str, object]]:
        nonlocal written
        for row in rows:
            written += 1
            yield row

    if kind == "xlsx":
        workbooks.write(file, columns, counted())
    else:
        _write_text(file, kind, columns, counted())
    return written


def _write_text(
    file: IO[bytes], kind: str, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> None:
    # Excel needs the byte-order mark to read UTF-8; DeepEval's JSON loader fails on it.
    encoding = "utf-8-sig" if kind in SEPARATORS else "utf-8"
    text = io.TextIOWrapper(file, encoding=encoding, newline="")
    try:
        if kind in SEPARATORS:
            delimited.write(text, columns, rows, SEPARATORS[kind])
        elif kind == "json":
            objects.write_list(text, rows)
        else:
            objects.write_lines(text, rows)
    finally:
        text.detach()  # Flushes, and leaves the file open for the caller.
