import io
from datetime import datetime, time, timedelta

import openpyxl
import pytest

from exchange.files.cases import read_cases
from exchange.files.scores import read_scores
from tests.sources import source

MARCH = datetime(2026, 3, 4, 15, 7, 9)
SHOWN = [
    (0.15, "0%", "15%"),
    (0.12345, "0.0%", "12.3%"),
    (19.5, '"$"#,##0.00', "$19.50"),
    (1234567.891, "#,##0.00 [$€-407]", "1,234,567.89 €"),
    (-1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_)', "$(1,234.50)"),
    (0, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_)', "$-"),
    (-2.5, "[Red]0", "-3"),
    (2.675, "0.00", "2.68"),
    (7, "000", "007"),
    (5551234567, "(000) 000-0000", "(555) 123-4567"),
    (1500000, '0.0,," m"', "1.5 m"),
    (3, 'General" stars"', "3 stars"),
    (0.1, "General", "0.1"),
    (7, "@", "7"),
    (0.125, "# ?/?", "0.125"),
    (12, ";;;", "12"),
    (MARCH, "d mmm yyyy", "4 Mar 2026"),
    (MARCH, "dd/mm/yy hh:mm", "04/03/26 15:07"),
    (MARCH, "[$-409]dddd, mmmm d h:mm:ss AM/PM;@", "Wednesday, March 4 3:07:09 PM"),
    (datetime(2026, 3, 4), "mm-dd-yy", "2026-03-04"),  # shown as each computer is set
    (time(0, 5, 30), "mm:ss", "05:30"),
    (timedelta(hours=30, minutes=5), "[h]:mm", "30:05"),
    ("#N/A", "General", "#N/A"),
]


def workbook(header, cells):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(header)
    for row, (value, code) in enumerate(cells, 2):
        book.active.cell(row, 1, f"c{row}")
        book.active.cell(row, 2, value).number_format = code
    book.save(file)
    return source(file.getvalue(), "book.xlsx")


def test_a_cell_is_read_as_the_sheet_shows_it():
    file = workbook(["id", "input"], [(value, code) for value, code, _ in SHOWN])
    assert [case.content["input"] for case in read_cases(file)] == [shown for *_, shown in SHOWN]


@pytest.mark.parametrize("code", ["0%", "0.0"])
def test_a_score_is_never_rounded_by_its_format(code):
    assert next(read_scores(workbook(["case", "score"], [(0.696, code)]))).score == 0.696
