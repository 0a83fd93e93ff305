"""`import` takes files as teams really have them, or asks."""

import json
import shlex
from pathlib import Path

import pytest

from exchange.commands import reading
from labeling.models.labels import Label
from metrics.judge.judges import find_judge
from metrics.runs.scores import scores_of
from tests.commands import attempt, run

INPUTS = Path(__file__).parents[2] / "inputs"
PASS_OR_FAIL = "id: ok\nname: OK\nconstruct: Is it right?\nfields: [input, actual_output]\n"


@pytest.fixture
def file(tmp_path):
    def write(text, name="rows.csv"):
        (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
        return tmp_path / name

    return write


def contents(team):
    return dict(team.project.cases.order_by("pk").values_list("key", "content"))


def labels():
    return sorted(Label.objects.values_list("review__case__key", "reviewer__name", "band"))


def test_rows_are_found_under_their_key_and_a_second_list_is_a_question(team, file):
    rows = [{"input": "Open?", "output": "Yes."}]
    assert run("import", "cases", "support", file({"v": 1, "x": {"y": rows}}, "a.json"))["added"]
    both = file({"train": rows, "test": [{"input": "Far?", "output": "No."}]}, "b.json")
    assert f"{both} --rows KEY" in attempt("import", "cases", "support", both).stderr
    assert run("import", "cases", "support", both, "--rows", "test")["added"] == 1
    by_id = file({"q1": rows[0], "q2": rows[0]}, "c.json")
    run("import", "cases", "support", by_id)
    assert {"q1", "q2"} < contents(team).keys()


def test_nested_values_have_dotted_headings_and_a_list_is_several_reviewers(team):
    texts = ["--map", "request.text=input", "--map", "result.text=actual_output"]
    run("import", "cases", "support", INPUTS / "nested.jsonl", *texts)
    assert contents(team)["1"] == {"input": "Is parking free?", "actual_output": "Bananas."}
    stars = [f"--value={n}={band}" for n, band in enumerate(["bad", "weak", "weak", "good"], 1)]
    command = ["import", "labels", "support", INPUTS / "nested.jsonl", "--map=review.stars=label"]
    assert run(*command, *stars, "--value=5=best")["added"] == 15
    assert labels()[:3] == [
        ("0", f"review.stars {n}", band) for n, band in [(1, 3), (2, 2), (3, 3)]
    ]


def test_pandas_floats_name_their_cases_and_nan_is_no_label(team):
    for key in ("1", "2", "2.0"):
        team.add_case(key=key)
    bands = ["--value=1=bad", "--value=2=weak", "--value=4=good", "--value=5=best"]
    run("import", "labels", "support", INPUTS / "floats-and-nan.csv", *bands)
    assert labels() == [
        ("1", "first", 2),
        ("1", "third", 3),
        ("2.0", "second", 0),
        ("2.0", "third", 1),
    ]


def test_a_broken_character_is_replaced_and_counted(team):
    done = run("import", "cases", "support", INPUTS / "cut-text.jsonl")
    assert [case["input"] for case in contents(team).values()] == ["Thanks �", "From a PDF� page"]
    assert done["notices"][0].endswith("replaced with �: 2.")


def test_usual_roles_need_nothing_and_another_is_asked_about(team, file):
    team.add_rubric(PASS_OR_FAIL.replace("input, actual_output", "turns"))
    run("import", "cases", "support", INPUTS / "other-roles.jsonl")
    assert [turn["role"] for turn in contents(team)["t1"]["turns"]] == ["user", "assistant"]
    talk = file((INPUTS / "other-roles.jsonl").read_text().replace("agent", "Kim"), "t.jsonl")
    command = ["import", "cases", "support", talk]
    assert "--value kim=ROLE" in attempt(*command).stderr
    assert run(*command, "--value", "Kim=assistant")["unchanged"] == 1


def test_an_empty_answer_is_an_answer_unless_the_table_has_none(team, file):
    run("import", "cases", "support", file("id,input,output\na,Far?,\nb,Open?,Yes."))
    assert contents(team)["a"] == {"input": "Far?", "actual_output": ""}
    refused = attempt("import", "cases", "support", file("id,input,output\nc,Dear?,"))
    assert "no actual_output" in refused.stderr


def test_unusable_rows_are_all_listed_and_the_printed_command_skips_them(team, file):
    team.add_case(key="taken")
    rows = "id,input,output,split\na,,A,\nb,B?,B,\nc,,C,\nd,D?,D,dev\ntaken,E?,E,"
    refused = attempt("import", "cases", "support", file(rows)).stderr
    assert all(part in refused for part in ("rows 2, 4: no input", "row 5: split", "row 6: the id"))
    assert team.project.cases.count() == 1
    done = run(*shlex.split(refused.splitlines()[-1])[1:])
    assert (done["added"], done["skipped"], contents(team).keys()) == (1, 4, {"taken", "b"})


def test_one_persons_file_needs_no_id_and_only_their_name(team, file):
    team.add_cases(2)
    run("rubric", "add", "support", file(PASS_OR_FAIL, "ok.yaml"))
    rows = file("question,answer,label\nQuestion 2,Reply 2,Correct\nQuestion 1,Reply 1,BAD")
    command = ["import", "labels", "support", rows, "--rubric", "ok"]
    assert "--reviewer NAME" in attempt(*command).stderr
    run(*command, "--reviewer", "Ana")
    assert labels() == [("c1", "Ana", 0), ("c2", "Ana", 1)]


@pytest.mark.parametrize(
    ("cells", "asked", "answer", "scores"),
    [
        (("Pass", "fail", "error"), "", [], [1, 0]),
        (("true", "false", ""), "--pass score=VALUE", ["--pass", "false"], [0, 1]),
        (("5", "2", "nan"), "--scale WORST-BEST", ["--scale", "1-5"], [1, 0.25]),
    ],
)
def test_scores_may_be_verdicts_or_on_another_scale(team, file, cells, asked, answer, scores):
    cases = team.add_cases(3)
    rows = file("case,score\n" + "".join(f"c{n},{cell}\n" for n, cell in enumerate(cells, 1)))
    command = ["import", "scores", "support", rows, "--judge", "old"]
    assert asked in attempt(*command, "--dry-run").stderr
    run(*command, *answer)
    stored = scores_of(find_judge(team.project, "old"))
    assert stored.scored == {case.pk: score for case, score in zip(cases, scores, strict=False)}
    assert list(stored.unscored) == [cases[2].pk]


def test_on_a_terminal_the_command_asks(db, monkeypatch):
    monkeypatch.setattr(reading, "is_a_terminal", lambda: True)
    done = attempt("assess", INPUTS / "rows-under-a-key.json", "--json", typed="yes\ntrue\n")
    assert json.loads(done.stdout.splitlines()[-1])["judges"]["machine"]["true_pass"] == 2
