import pytest

from exchange.tables.rows import Row
from goldsmith_core.errors import Refused


def row(value):
    return Row("scores.csv row 3", {"cell": value})


@pytest.mark.parametrize(
    ("value", "name"),
    [("007", "007"), (" NA ", "NA"), ("1e5", "1e5"), (7, "7"), (7.0, "7"), ("e\u0301", "é")],
)
def test_a_name_stays_text(value, name):
    assert row(value).name("cell") == name


@pytest.mark.parametrize("value", [None, " ", ["a"], "x" * 201])
def test_a_name_must_be_one_short_text(value):
    with pytest.raises(Refused, match=r"scores\.csv row 3: .*cell"):
        row(value).name("cell")


@pytest.mark.parametrize(
    ("value", "number"),
    [("0.75", 0.75), ("0,75", 0.75), ("0,125", 0.125), (" 7.5E-1", 0.75), (0, 0), (None, None)],
)
def test_numbers_are_read_as_they_are_typed(value, number):
    assert row(value).number("cell") == number


@pytest.mark.parametrize("value", ["NaN", "inf", "n/a", "#DIV/0!", "1,234", "1_0", True])
def test_what_is_not_plainly_a_number_is_refused(value):
    with pytest.raises(Refused, match="not a number"):
        row(value).number("cell")


@pytest.mark.parametrize("cell", ["['a' 'b']", "[\"it's\"\n 'b']", "[1, 2", "{1, 2}", "[f(1)]"])
def test_a_cell_that_is_no_proper_list_is_refused(cell):
    with pytest.raises(Refused, match="not valid JSON"):
        row(cell).nested("cell")


@pytest.mark.parametrize("cell", ['["\\u0000"]', '["\\ud800"]', "[" * 40 + "]" * 40, "[NaN]"])
def test_limits_hold_inside_a_cell(cell):
    with pytest.raises(Refused, match=r"cell (holds|is nested)"):
        row(cell).nested("cell")
