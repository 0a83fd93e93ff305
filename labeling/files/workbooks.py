"""Excel workbooks."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

import xlsxwriter
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum
from xlsxwriter.utility import xl_cell_to_rowcol

from accounts.refusals import Refused
from labeling.files import limits, tables
from labeling.files.columns import Columns
from labeling.files.rows import Row, as_text

EXCEL_ROWS = 1_048_576
EXCEL_CELL_CHARACTERS = 32_767

_CELL_ADDRESS = re.compile(rb"""\sr=["']([A-Za-z]{1,3})(\d{1,9})["'][^<>]*(?<!/)>""")


def read(file: IO[bytes], name: str, columns: Columns) -> Iterator[Row]:
    """Reads the one visible sheet that has the columns."""
    sheets = _open(file, name)
    tops = [list(islice(_grid(sheet), tables.HEADER_WITHIN)) for sheet in sheets]
    found = [
        (sheet, header)
        for sheet, top in zip(sheets, tops, strict=True)
        if (header := tables.find_header(top, columns)) is not None
    ]
    if not found:
        raise tables.no_header(name, [cells for top in tops for cells in top], columns)
    if len(found) > 1:
        titles = " and ".join(sheet.name for sheet, _ in found)
        raise Refused(f"{name}: the sheets {titles} each have the columns. Keep one to a file.")
    [(sheet, header)] = found
    return tables.rows_below(header, _grid(sheet), name, columns)


def write(file: IO[bytes], columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(columns) - 1, 24)
        for place, column in enumerate(columns):
            _write_cell(sheet, 0, place, column, column)
        for index, row in enumerate(rows, 1):
            if index >= EXCEL_ROWS:
                raise Refused(f"Excel holds {EXCEL_ROWS:,} rows at most. Export to another format.")
            for place, column in enumerate(columns):
                _write_cell(sheet, index, place, column, row.get(column))


def _open(file: IO[bytes], name: str) -> list[CalamineSheet]:
    try:
        _check_size(file, name)
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        return [
            workbook.get_sheet_by_name(sheet.name)
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        ]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, CalamineError):
        raise Refused(
            f"{name} is not an Excel workbook, or is damaged or locked with a password."
        ) from None


def _check_size(file: IO[bytes], name: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could take all memory."""
    with zipfile.ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.FILE_BYTES:
            raise Refused(f"{name} unpacks to more than the limit of {limits.FILE_SIZE}.")
        if sum(_area(archive.open(part)) for part in archive.infolist()) > limits.SHEET_CELLS:
            raise Refused(
                f"{name} spans more than the limit of {limits.SHEET_CELLS:,} cells. "
                "Clear any stray cell far from the table, or save it as CSV."
            )


def _area(part: IO[bytes]) -> int:
    height, letters, tail = 0, {b"A"}, b""
    with part:
        while chunk := part.read(1 << 20):
            for column, row in _CELL_ADDRESS.findall(tail + chunk):
                height = max(height, int(row))
                letters.add(column.upper())
            tail = chunk[-200:]
    return height * max(xl_cell_to_rowcol(f"{column.decode()}1")[1] + 1 for column in letters)


def _grid(sheet: CalamineSheet) -> Iterator[list[str]]:
    if sheet.start is not None:
        for cells in sheet.iter_rows():
            yield [_cell_text(cell) for cell in cells]


def _cell_text(cell: Any) -> str:
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
        return str(cell)
    return as_text(cell)


def _write_cell(sheet: Any, index: int, place: int, column: str, value: Any) -> None:
    if type(value) in (int, float):
        sheet.write_number(index, place, value)
        return
    text = as_text(value)
    if len(text) > EXCEL_CELL_CHARACTERS:
        raise Refused(
            f"Row {index + 1}: {column} is longer than the {EXCEL_CELL_CHARACTERS:,} characters "
            "that an Excel cell holds. Export to another format."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup and write it unescaped.
        sheet.write_rich_string(index, place, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(index, place, text)
