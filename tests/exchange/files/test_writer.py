import csv
import io

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from exchange.tables.columns import Columns
from exchange.tables.formats import FORMATS
from exchange.tables.reader import read_rows
from exchange.tables.source import Source
from exchange.tables.writer import write_rows
from goldsmith_core.errors import Refused

FORMULAS = ["=1+1", "+1", "-A1", "@SUM(A1)", "\t=1", " =1", '=HYPERLINK("http://example.com")']
AWKWARD = ["'", "=", '"', ",", ";", "\t", "\r", "\n", " ", "_x000D_", "\x1b", "<r>", "</r>", "&"]
texts = st.lists(
    st.sampled_from(AWKWARD) | st.characters(min_codepoint=1, max_codepoint=0xD7FF), max_size=8
).map("".join)


def written(name, columns, rows):
    file = io.BytesIO()
    assert write_rows(file, name, columns, iter(rows)) == len(rows)
    file.seek(0)
    return file


@pytest.mark.parametrize("kind", FORMATS)
@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(st.lists(texts.filter(str.strip), min_size=1, max_size=5))
@example([*FORMULAS, "'=1", "''=1", "'tis", "007", "1e5", "<r>a & b</r>", "a\r\nb", "שלום 👩‍💻"])
def test_any_text_reads_back_as_it_was_written(kind, cells):
    rows = [{"id": f"c{n}", "text": cell} for n, cell in enumerate(cells)]
    file = written(f"out.{kind}", ["id", "text"], rows)
    assert [row.values for row in read_rows(Source(file, f"out.{kind}"), Columns(["id"]))] == rows


def test_formulas_are_text_in_a_workbook():
    file = written("out.xlsx", ["=name"], [{"=name": text} for text in FORMULAS])
    cells = [row[0] for row in openpyxl.load_workbook(file).active.iter_rows()]
    assert [cell.value for cell in cells] == ["=name", *FORMULAS]
    assert {cell.data_type for cell in cells} == {"s"}


def test_formulas_are_text_in_csv_and_numbers_stay_numbers():
    file = written("out.csv", ["=name"], [{"=name": value} for value in [*FORMULAS, -0.5]])
    cells = [cell for [cell] in csv.reader(io.TextIOWrapper(file, "utf-8-sig", newline=""))]
    assert cells == [*(f"'{text}" for text in ["=name", *FORMULAS]), "-0.5"]


def test_text_too_long_for_excel_is_refused_rather_than_cut():
    with pytest.raises(Refused, match="Row 2: text is longer than the 32,767"):
        written("out.xlsx", ["text"], [{"text": "x" * 32_768}])
