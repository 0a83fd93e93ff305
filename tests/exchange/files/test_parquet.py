import sys
from datetime import date
from io import BytesIO

import pyarrow
import pyarrow.parquet
import pytest

from exchange.tables.writer import write_rows
from goldsmith_core.errors import Refused
from tests.commands import attempt, run

ROWS = [
    {"answer": "A", "human": "pass", "judge": {"score": 0.7}, "day": date(2026, 3, 1)},
    {"answer": "B", "human": "fail", "judge": {"score": 0.9}, "day": None},
    {"answer": "C", "human": "fail", "judge": {"score": float("nan")}, "day": None},
]


@pytest.fixture
def file(db, tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    return tmp_path / "a.parquet"


def test_nested_values_dates_and_missing_numbers_are_read(file):
    judge = run("assess", file)["judges"]["judge-score"]
    assert (judge["true_pass"], judge["false_pass"], judge["unscored"]) == (1, 1, 1)


def test_a_damaged_file_is_refused(file):
    file.write_bytes(file.read_bytes()[:-20])
    assert "is damaged" in attempt("assess", file).stderr


def test_without_pyarrow_it_says_what_to_install(file, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "--extra parquet" in attempt("assess", file).stderr


def test_it_is_not_written():
    with pytest.raises(Refused, match="reads Parquet, but"):
        write_rows(BytesIO(), "a.parquet", [], [])
