import datetime
import io
import json
import zipfile

import openpyxl
import pytest

from exchange.tables import limits
from exchange.tables.columns import Columns
from exchange.tables.reader import read_rows
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from tests.exchange.files.reading import to_the_end

COLUMNS = Columns(["id", "actual_output"], ["note"])
CLEAN = [{"id": "007", "actual_output": "Yes, é"}, {"id": "NA", "actual_output": "null"}]


def rows(name, data):
    data = data.encode() if isinstance(data, str) else data
    return to_the_end(read_rows, Source(io.BytesIO(data), name), COLUMNS)


def values(name, data):
    return [row.values for row in rows(name, data)]


def refusal(name, data):
    with pytest.raises(Refused) as refused:
        rows(name, data)
    return str(refused.value)


@pytest.mark.parametrize(
    "text",
    [
        'id,actual_output\n007,"Yes, é"\nNA,null\n',
        '\ufeffid,actual_output\r\n007,"Yes, é"\r\nNA,null',
        'id,actual_output\r007,"Yes, é"\rNA,null\r',
        "id;actual_output\n007;Yes, é\nNA;null\n",
        "sep=;\nid;actual_output\n007;Yes, é\nNA;null\n",
        "id\tactual_output\n007\tYes, é\nNA\tnull\n",
        "id|actual_output\n007|Yes, é\nNA|null\n",
        '"id", "actual_output"\n"007", "Yes, é"\n"NA", "null"\n',
        'ID ,Actual Output \n007,"Yes, é"\nNA,null\n',
        'actualOutput,Id\n"Yes, é",007\nnull,NA\n',
        'Replies; March, 2026\n\nid,actual_output\n007,"Yes, é"\nNA,null\n',
        'id,actual_output,\n\n007,"Yes, é",\n   \nNA,null,\n,,\n,,\n',
        'id,actual_output\n007,"Yes, é"\nid,actual_output\nNA,null\n',
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(text):
    assert values("CASES.CSV", text) == CLEAN


@pytest.mark.parametrize("name", ["cases.json", "cases.jsonl", "cases.ndjson"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(CLEAN),
        "\ufeff" + json.dumps(CLEAN, indent=2).replace("\n", "\r\n"),
        "\n \n".join(json.dumps(row) for row in CLEAN),
        json.dumps(CLEAN)[:-1] + ",]",
        json.dumps(CLEAN).replace("actual_output", "actualOutput"),
    ],
)
def test_json_reads_as_a_list_or_line_by_line(name, text):
    assert values(name, text) == CLEAN


def test_json_longer_than_the_window_keeps_its_rows_and_line_numbers(monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 50)
    text = "".join(f'{{"id": {n}, "actual_output": "a b"}}\n\n' for n in range(100))
    read = rows("cases.jsonl", text)
    assert [row.values["id"] for row in read] == list(range(100))
    assert read[-1].where == "cases.jsonl row 199"


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(workbook):
    table = [[], [None, "Replies"], [None, "ID", "Actual output"], [None, "007", "Yes, é"], []]
    data = workbook({"Notes": [["Read me"]], "Empty": [], "Data": [*table, [None, 12, True]]})
    read = rows("cases.xlsx", data)
    assert [(row.where, row.text("id"), row.text("actual_output")) for row in read] == [
        ("cases.xlsx row 4", "007", "Yes, é"),
        ("cases.xlsx row 6", "12", "true"),
    ]


def test_a_date_cell_reads_as_an_iso_date(workbook):
    data = workbook({"Data": [["id", "actual_output"], ["a", datetime.date(2026, 3, 4)]]})
    assert values("cases.xlsx", data) == [{"id": "a", "actual_output": "2026-03-04"}]


def test_two_sheets_with_the_columns_are_refused_by_name(workbook):
    table = [["id", "actual_output"], ["a", "b"]]
    assert "March and April" in refusal("cases.xlsx", workbook({"March": table, "April": table}))


def test_rows_are_numbered_as_a_spreadsheet_numbers_them():
    read = rows("cases.csv", 'Title\n\nid,actual_output\na,"two\nlines"\n\nb,c\n')
    assert [row.where for row in read] == ["cases.csv row 4", "cases.csv row 6"]


def test_space_that_starts_a_text_is_kept():
    assert values("cases.csv", "id,actual_output\na, Yes\n")[0]["actual_output"] == " Yes"


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("cases.txt", "id", "must end in .json, .jsonl, .csv, .tsv, .xlsx"),
        ("cases.xlsx", "", "cases.xlsx is empty"),
        ("cases.xlsx", "id,actual_output", "not an Excel workbook"),
        ("cases.csv", "id,actual_output\n", "has no rows of data"),
        ("cases.json", "[]", "has no rows of data"),
        (
            "cases.csv",
            "id;answer\na;b",
            'named actual_output. Its columns, in row 1, are "id", "answer"',
        ),
        ("cases.csv", "id,actual_output,ID\na,b,c", "row 1: two columns are named id"),
        ("cases.csv", "id,actual_output\na,Yes, sir", 'row 2: " sir" stands in column 3'),
        ("cases.csv", 'id,actual_output\na,b\nc,"open\nd,e\n', "row 3: a quote is never closed"),
        ("cases.csv", "id,actual_output\na,é".encode("cp1252"), "not UTF-8"),
        ("cases.tsv", "id\tactual_output\na\tb".encode("utf-16"), "not UTF-8"),
        ("cases.jsonl", '{"id": 1}\n{"id": [{"\\u0000": 1}]}', "row 2: id holds a NUL"),
        ("cases.json", '[{"\\ud83d": 1}]', "row 1: a column's name holds half"),
        ("cases.json", '[{"id": 1e999}]', "row 1: id holds a number that is not finite"),
        ("cases.json", '[{"id": 1},\n\n{"id": \'a\'}]', "line 3: not valid JSON"),
        ("cases.json", '[{"id": 1}', "the ] that ends the list"),
        ("cases.json", '[{"id": 1}][{"id": 2}]', "more after the ]"),
        ("cases.json", '["text"]', 'row 1: expected an object in braces, not "text"'),
    ],
)
def test_a_refusal_names_the_file_the_place_and_the_cause(name, data, message):
    text = refusal(name, data)
    assert text.startswith(name)
    assert message in text


@pytest.mark.parametrize("depth", [limits.NESTING + 1, 100_000])
def test_nesting_past_the_limit_is_refused(depth):
    assert "nested more than 32" in refusal("a.json", f'{{"id": {"[" * depth}{"]" * depth}}}')


@pytest.mark.parametrize(
    ("name", "form"), [("a.csv", "id,actual_output\na,%s"), ("a.json", '[{"id": "%s"}]')]
)
@pytest.mark.parametrize(
    ("length", "limit"),
    [(1_000_001, "1,000,000"), (5_000_001, "5,000,000"), (12_000_000, "5,000,000")],
)
def test_text_past_a_limit_is_refused(name, form, length, limit):
    assert f"limit of {limit} characters" in refusal(name, form % ("x" * length))


def test_a_row_is_limited_however_many_lines_and_cells_it_has(monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 100)
    cell = '"' + "line\n" * 8 + '"'
    assert len(rows("a.csv", f"id,actual_output,note\n{cell},{cell},\n")) == 1
    assert "row 2: it is longer" in refusal("a.csv", f"id,actual_output,note\n{cell},{cell},{cell}")


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_progress_is_the_share_of_the_rows_that_were_read(name):
    line = '{"id": "%05d", "actual_output": "%s"}' if name == "a.jsonl" else "%05d,%s"
    lines = [line % (n, "x" * 100) for n in range(2000)]
    text = "\n".join(lines if name == "a.jsonl" else ["id,actual_output", *lines])
    shares = {}
    list(read_rows(Source(io.BytesIO(text.encode()), name, progress=shares.__setitem__), COLUMNS))
    assert [shares[500], shares[1500]] == pytest.approx([0.25, 0.75], abs=0.04)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "cases.csv").open("w+b") as file:
        file.truncate(limits.FILE_BYTES + 1)
        with pytest.raises(Refused, match="limit of 1 GB"):
            next(read_rows(Source(file, "cases.csv"), COLUMNS))


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 20_000)
    assert "unpacks to more than" in refusal("cases.xlsx", file.getvalue())


def test_a_stray_far_off_cell_is_refused():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["id", "actual_output"])
    book.active["XFD1000"] = "stray"
    book.save(file)
    assert "stray cell" in refusal("cases.xlsx", file.getvalue())


def test_the_file_stays_open_for_its_owner():
    file = io.BytesIO(b"id,actual_output\na,b")
    list(read_rows(Source(file, "cases.csv"), COLUMNS))
    assert not file.closed
