"""`goldsmith.assess`, as a notebook or a script calls it."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import goldsmith
from exchange.commands.reading import Question
from goldsmith.notebook.child import in_python
from goldsmith.notebook.tables import as_text, files_of
from tests.commands import run

INPUTS = Path(__file__).parents[1] / "inputs"
CELL = """
import metrics, pandas, goldsmith
frame = pandas.DataFrame({
    "question": ["A?", "B?", "C?", "D?"],
    "answer": list("abcd"),
    "human": [1, 0, 0, None],
    "judge_score": pandas.array([0.9, 0.7, 0.1, 0.3], dtype="float32"),
}, index=pandas.Index([11, 12, 13, 14], name="id"))
report = goldsmith.assess(frame, passes={"human": 1})
print(report.to_frame()[["true_pass", "false_pass", "true_fail"]].values.tolist(), metrics.OWN)
report
"""


def test_cells_are_read_as_they_look(tmp_path):
    columns = {
        "whole": [1, np.nan],
        "large": pd.array([2**60 + 1, None], "Int64"),
        "score": np.array([0.7, np.inf], "float32"),
        "kind": pd.Categorical(["a", None]),
        "flag": pd.array([True, None], "boolean"),
        "day": pd.to_datetime(["2024-01-02", None]),
        "context": [np.array(["x", "y"]), ["z", np.nan]],
        7: pd.array(["text", None], "string"),
    }
    frame = pd.DataFrame(columns, index=pd.Index(["p", "q"], name="id"))
    [file] = files_of(frame, tmp_path)
    first, second = json.loads(Path(file).read_text())
    assert list(first) == ["id", *map(str, columns)]
    assert json.dumps(list(first.values())) == json.dumps(
        ["p", 1, 2**60 + 1, 0.7, "a", True, "2024-01-02 00:00:00", ["x", "y"], "text"]
    )
    assert list(second.values()) == ["q", None, None, "inf", None, None, None, ["z", None], None]
    assert [as_text(each) for each in (np.True_, 1.0, np.int8(2))] == ["true", "1", "2"]


@pytest.mark.parametrize("data", [None, {"question": ["Q"]}, [1], [{"a": 1}, 2], [[1]]])
def test_what_is_no_table_is_refused(data):
    with pytest.raises(TypeError, match="a list of dicts"):
        goldsmith.assess(data)


def test_questions_are_answered_with_arguments():
    questions = [
        Question("", "mapping", "HEADING", after="=label"),
        Question("", "passing", "VALUE", "a.csv:ok="),
        Question("", "scale", "WORST-BEST"),
        Question("", "skip_invalid", ""),
    ]
    assert in_python(questions).split("\n  ")[1:] == [
        "map={'HEADING': 'label'},",
        "passes={'a.csv:ok': [VALUE]},",
        'scale="WORST-BEST",',
        "skip_invalid=True,",
    ]


def test_importing_it_loads_no_other_package():
    code = "import sys, goldsmith; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"django", "pandas", "numpy", "metrics", "accounts", "celery"} & set(loaded)


@pytest.mark.slow
def test_inside_a_django_process_it_gives_the_commands_answer(db, tmp_path):
    table = INPUTS / "two-criteria.csv"
    report = goldsmith.assess(table)
    expected = run("assess", table, "--out", tmp_path / "report.md")
    for found in (actual := report.to_dict(), expected):
        for criterion in found["criteria"].values():
            for judge in criterion["judges"].values():
                for row in judge["differences"]:
                    del row["id"]  # the database's own
    assert actual == expected
    assert report.to_markdown() == (tmp_path / "report.md").read_text("utf-8")
    with pytest.raises(goldsmith.OpenQuestions, match=r"passes=\{'label'") as raised:
        goldsmith.assess(pd.read_csv(INPUTS / "one-means-defect.csv").to_dict("records"))
    assert str(raised.value).startswith("data: which values")
    assert "--" not in str(raised.value)


@pytest.mark.slow
def test_a_kernel_shows_it_beside_the_users_modules_and_nothing_is_stored(tmp_path, monkeypatch):
    from nbclient import NotebookClient
    from nbformat import v4

    (own := tmp_path / "own").mkdir()
    (own / "metrics.py").write_text("OWN = 'mine'")
    (own / "accounts").mkdir()
    (own / "accounts" / "__init__.py").write_text("raise SystemExit(3)")
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(own))
    monkeypatch.setenv("GOLDSMITH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{tmp_path / 'theirs.sqlite3'}")
    monkeypatch.setenv("IPYTHONDIR", str(own / "ipython"))
    cell = v4.new_code_cell(f"import tempfile; tempfile.tempdir = {str(temporary)!r}{CELL}")
    NotebookClient(v4.new_notebook(cells=[cell]), timeout=120).execute(cwd=str(own))
    printed = "".join(each.text for each in cell.outputs if each.get("name") == "stdout")
    assert printed == "[[1, 1, 1]] mine\n"
    assert cell.outputs[-1].data["text/html"].count("<circle") == 3
    assert sorted(tmp_path.iterdir()) == [own, temporary]
    assert not list(temporary.iterdir())
