"""Which row and sheet hold the table."""

import pytest

from exchange.files.cases import read_cases
from goldsmith_core.errors import Refused
from tests.sources import source

ASKED = {"Ask": "input", "Bot": "actual_output"}


def inputs(file):
    return [case.content["input"] for case in read_cases(file)]


@pytest.mark.parametrize(
    ("text", "slices"),
    [
        ("Type,Ask,Bot\nComplaint,a,x\nQuestion,b,y\n", {"type": "Question"}),
        (",Ask,Bot\n0,a,x\n1,b,y\n", {"column_1": "1"}),
        ("Ask,Bot,\na,x,\nb,y,check this\n", {"column_3": "check this"}),
    ],
)
def test_the_first_row_is_the_header_whatever_the_rows_below_hold(text, slices):
    unmapped = source(text, "cases.csv")
    with pytest.raises(Refused, match="no column named input"):
        inputs(unmapped)
    assert {"Ask", "Bot"} < set(unmapped.found.columns)
    read = list(read_cases(source(text, "cases.csv", mapping=ASKED)))
    assert ([case.content["input"] for case in read], read[1].slices) == (["a", "b"], slices)


def test_rows_that_are_no_data_are_named():
    file = source("March\n\ninput,topic\na,x\ninput,topic\nb,y\n", "cases.csv")
    assert inputs(file) == ["a", "b"]
    assert file.found.notices() == [
        "Left out 1 row above the header: row 1.",
        "Left out 1 row with the header again: row 5.",
    ]


@pytest.mark.parametrize(
    ("top", "message"),
    [("Input,,Result", "is the header row 1 or row 2"), ("By,Ana", "choose row 2 as the header")],
)
def test_a_doubtful_header_is_a_question_that_can_be_answered(top, message):
    text = f"{top}\nid,input,actual_output\n1,a,x\n"
    with pytest.raises(Refused, match=message):
        inputs(source(text, "cases.csv"))
    assert inputs(source(text, "cases.csv", header_row=2)) == ["a"]


@pytest.mark.parametrize("row", [2, 9])
def test_an_empty_row_cannot_be_chosen(row):
    with pytest.raises(Refused, match=f"row {row} is empty"):
        inputs(source("input\n\na\n", "cases.csv", header_row=row))


def test_a_separator_that_is_only_in_the_texts_divides_nothing():
    assert inputs(source("input\nHi; there\nA|B\n", "cases.csv")) == ["Hi; there", "A|B"]


def test_a_sheet_can_be_chosen_and_the_others_are_named(workbook):
    data = workbook({"March": [["input"], ["a"]], "April": [["input"], ["b"]], "Empty": []})
    file = source(data, "cases.xlsx", sheet="april")
    assert inputs(file) == ["b"]
    assert file.found.notices() == ["Read the sheet April. Left out 1 other sheet: March."]
    with pytest.raises(Refused, match=r"no sheet May with data\. It has March, April"):
        inputs(source(data, "cases.xlsx", sheet="May"))


def test_keys_beside_a_json_files_rows_are_named():
    file = source({"cases": [{"input": "a"}, {"input": None}], "version": 2})
    assert inputs(file) == ["a"]
    assert file.found.notices() == [
        'Left out the keys outside the list of rows: "version".',
        "Left out 1 row with no value: row 2.",
    ]
