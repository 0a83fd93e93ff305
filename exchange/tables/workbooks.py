"""Excel workbooks."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO, Any

import xlsxwriter

from exchange.tables import grids, limits
from exchange.tables.cell_formats import shown_moment, shown_number
from exchange.tables.columns import SHEET_TOKEN, Columns
from exchange.tables.rows import Row, as_text
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted

EXCEL_ROWS = 1_048_576
EXCEL_CELL_CHARACTERS = 32_767

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")  # how a workbook stores a control character

# openpyxl warns of each style and extension that it would not save again, and nothing is saved.
warnings.filterwarnings("ignore", module="openpyxl")

Top = list[list[str]]


def read(source: Source, columns: Columns) -> Iterator[Row]:
    """Reads one sheet, with each cell as the sheet shows it."""
    from openpyxl import load_workbook  # only now: it takes a while to import

    with _reading(source.name):
        _check_size(source.file, source.name)
        book = load_workbook(source.file, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        heights = {sheet.title: sheet.max_row for sheet in book.worksheets}
        within = grids.rows_to_search(source)
        tops = {s.title: list(islice(_grid(s, source.name), within)) for s in book.worksheets}
        visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
        title = _choose_sheet(tops, visible, source, columns)
        grid = _grid(book[title], source.name)
        number = 0
        source.found.share = lambda: number / max(number, heights[title] or EXCEL_ROWS)
        for row in grids.rows_of(tops[title], grid, source, columns, ragged=True):
            number += 1
            yield row


def write(file: IO[bytes], columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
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


def _choose_sheet(
    tops: dict[str, Top], visible: list[str], source: Source, columns: Columns
) -> str:
    """The one that was named, or the one visible sheet that has the columns, or else the first."""
    found = source.found
    found.sheets = [title for title, top in tops.items() if any(map(any, top))]
    if not found.sheets:
        raise Refused(f"{source.name} is empty.")
    if source.sheet:
        fitting = [title for title in found.sheets if title.lower() == source.sheet.lower()]
        if not fitting:
            raise Refused(
                f"{source.name} has no sheet {source.sheet} with data. "
                f"It has {', '.join(found.sheets)}."
            )
    else:
        shown = [title for title in found.sheets if title in visible] or found.sheets
        headers = {t: grids.find_header(tops[t], columns, source.header_row) for t in shown}
        fitting = [title for title in shown if headers[title].complete] or [
            max(shown, key=lambda title: (headers[title].known, max(map(len, tops[title]))))
        ]
    if len(fitting) > 1:
        titles = " and ".join(fitting)
        raise Refused(f"{source.name}: the sheets {titles} each have the columns. Choose one.")
    [found.sheet] = fitting
    others = [title for title in found.sheets if title != found.sheet]
    if others and SHEET_TOKEN not in columns.known:  # a blind sheet's others hold no labels
        left_out = f"{counted(len(others), 'other sheet')}: {', '.join(others)}"
        found.remark(f"Read the sheet {found.sheet}. Left out {left_out}.")
    return found.sheet


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (Refused, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part makes it raise
        raise Refused(
            f"{name} is not an Excel workbook, or is damaged or locked with a password."
        ) from error


def _check_size(file: IO[bytes], name: str) -> None:
    with zipfile.ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.FILE_BYTES:
            raise Refused(f"{name} unpacks to more than the limit of {limits.FILE_SIZE}.")


def _grid(sheet: Any, name: str) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a smaller size than the sheet has
    width = 1
    with _reading(name):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            texts = [_cell_text(cell) for cell in cells]
            while texts and not texts[-1]:
                texts.pop()
            width = max(width, len(texts))
            if number > EXCEL_ROWS or (texts and number * width > limits.SHEET_CELLS):
                raise Refused(
                    f"{name} spans more than the limit of {limits.SHEET_CELLS:,} cells. "
                    "Clear any stray cell far from the table, or save it as CSV."
                )
            if sum(map(len, texts)) > limits.ROW_CHARACTERS:
                raise Refused(f"{name} row {number}: it {limits.TOO_LONG}.")
            yield texts


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return unescaped(value)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return shown_moment(value, cell.number_format)
    if type(value) in (int, float):
        return shown_number(value, cell.number_format)
    return as_text(value)


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)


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
    write_text(sheet, index, place, text)


def write_text(sheet: Any, index: int, place: int, text: str, *style: Any) -> None:
    """It stays text, whatever it looks like."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup and write it unescaped.
        sheet.write_rich_string(index, place, text[0], text[1], text[2:], *style)
    elif text:
        sheet.write_string(index, place, text, *style)
    elif style:
        sheet.write_blank(index, place, None, *style)
