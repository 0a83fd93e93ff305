import json
import os
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner
from scipy.stats import binomtest

from accounts.models import Project
from accounts.projects import find_project
from adjudication.gold import gold_for
from goldsmith.cli import main
from goldsmith.invariants import find_problems
from labeling.models.labels import Label
from metrics.calibration import gold_set
from tests.commands import attempt, run

ROOT = Path(__file__).parents[3]
INPUTS = ROOT / "tests" / "inputs"
CELLS = ("true_pass", "false_pass", "true_fail", "false_fail")

pytestmark = pytest.mark.django_db


@pytest.fixture
def table(tmp_path):
    def write(headings, *rows, name="answers.csv"):
        lines = [f"Question {n},Reply {n},{row}" for n, row in enumerate(rows)]
        (tmp_path / name).write_text("\n".join([f"question,answer,{headings}", *lines]))
        return tmp_path / name

    return write


def counts(report):
    return {name: [judge[cell] for cell in CELLS] for name, judge in report["judges"].items()}


def gold(report):
    return report["gold"]["acceptable"], report["gold"]["unacceptable"]


def test_the_readme_shows_the_real_output():
    shown = attempt("assess", ROOT / "examples" / "support.csv").stdout
    assert f"```text\n{shown}```" in (ROOT / "README.md").read_text()


def test_the_rates_have_exact_intervals_and_running_it_again_adds_nothing(table):
    rows = ["pass,pass"] * 87 + ["pass,fail"] * 5 + ["fail,pass"] * 3 + ["fail,fail"] * 5
    report = run("assess", file := table("label,judge", *rows))
    judge, project = report["judges"]["judge"], find_project("answers")
    assert (report["cases"], gold(report)) == (100, (92, 8))
    assert counts(report) == {"judge": [87, 3, 5, 5]}
    exact = binomtest(3, 8).proportion_ci()
    rate = judge["false_pass_rate"]
    assert (rate["low"], rate["high"]) == pytest.approx((exact.low, exact.high))
    assert [row["kind"] for row in judge["differences"]] == ["false_pass"] * 3 + ["false_fail"] * 5
    assert set(project.cases.values_list("split", flat=True)) == {"tune"}
    assert {each.settled for each in gold_for(project.rubrics.get()).values()} == {"single"}
    events = project.events.count()
    again = run("assess", file)
    assert (again["added"], again["judges"], project.events.count()) == (
        0,
        report["judges"],
        events,
    )
    assert find_problems() == []


def test_a_table_with_no_id_keeps_its_notes_and_is_offered_a_judge():
    report = run("assess", INPUTS / "one-table.jsonl", "--map", "bot_text=actual_output")
    assert (gold(report), report["judges"], report["next"]["step"]) == ((3, 2), {}, "judge")
    assert Label.objects.filter(note="Off the point.", band=0, reviewer__name="expert").count() == 2


def test_a_list_of_stars_is_three_reviewers_on_five_bands():
    columns = ["request.text=input", "result.text=actual_output", "review.stars=label"]
    options = [*(f"--map={column}" for column in columns), "--pass=4", "--pass=5"]
    assert gold(run("assess", INPUTS / "nested.jsonl", *options)) == (3, 2)
    project = find_project("nested")
    assert [band.name for band in project.rubrics.get().spec.bands] == list("12345")
    assert project.reviewers.count() == 3


def test_it_never_guesses_which_number_passes_and_a_refusal_leaves_nothing():
    refused = attempt("assess", file := INPUTS / "one-means-defect.csv")
    assert f"goldsmith assess {file} --pass label=VALUE" in refused.stderr
    assert (refused.exit_code, Project.objects.exists()) == (1, False)
    assert attempt("assess", file, "--pass", "O").exit_code == 1
    report = run("assess", file, "--pass", "0")
    assert (report["cases"], gold(report)) == (7, (3, 3))
    assert find_project(report["project"]).cases.get(key="5").content["actual_output"] == ""


@pytest.mark.parametrize(
    ("headings", "rows", "options", "expected"),
    [
        ("human,judge", ["Yes,TRUE", "no,true", "NO,false"], "yes true", [1, 1, 1, 0]),
        ("human,judge", ["0,1", "1,1", "1,0"], "human=0 judge=1", [1, 1, 1, 0]),
        ("human,judge", ["1.0,0.9", "0.0,0.5", "1,0.49"], "1", [1, 1, 0, 1]),
        ("human,judge", ["pass,0.9", "fail,0.6", "pass,0.7"], "0.7", [2, 0, 1, 0]),
        ("human,judge", ["5,4", "3,4", "4,3", "1,2"], "4 5", [1, 1, 1, 1]),
        ("human,judge", ["1,2", "5,1", "2,4", "4,5"], "1 2", [1, 1, 1, 1]),
        ("human,judge", ["good,85", "bad,70", "bad,69.5"], "70", [1, 1, 1, 0]),
        ("human,judge", ["pass,pass", "fail,error", "fail,"], "", [1, 0, 0, 0]),
        ("human_tone,judge_facts,judge_tone", ["pass,fail,pass"], "", [1, 0, 0, 0]),
    ],
)
def test_values_are_read_as_the_user_says(table, headings, rows, options, expected):
    passing = [f"--pass={value}" for value in options.split()]
    report = run("assess", table(headings, *rows), *passing)
    assert counts(report) == {headings.rpartition(",")[2]: expected}


@pytest.mark.parametrize(
    ("headings", "rows", "options", "asked"),
    [
        ("human,judge", ["1,4", "0,1", "1,5"], ["--pass=1"], "--pass judge=VALUE"),
        ("human,judge", ["4,80", "2,4", "5,35"], ["--pass=4"], "--pass judge=VALUE"),
        ("human,judge", ["0,0.2", "1,0.9"], ["--pass=0"], "--pass judge=VALUE"),
        ("human", ["pass", "partial", "fail"], [], "--pass human=VALUE"),
        ("tone,facts", ["pass,fail"], [], "--map HEADING=label"),
        ("rater_ana,rater_ben", ["pass,fail"], [], "--map rater_ana=COLUMN"),
        ("human_tone,human_facts,judge", ["pass,fail,pass"], [], "--map judge=COLUMN"),
        ("human,judge_tone,judge_facts", ["pass,fail,pass"], [], "--map judge_tone=COLUMN"),
        ("human,judge,grading_notes", ["pass,pass,Must name it."], [], "grading_notes=COLUMN"),
        ("label,verdict", ["pass,fail"], [], "--map verdict=COLUMN"),
    ],
)
def test_a_doubt_is_a_question(table, headings, rows, options, asked):
    assert asked in attempt("assess", table(headings, *rows), *options).stderr


def test_several_reviewers_settle_by_majority_and_a_tie_is_the_next_step(table):
    file = table("rater_1,rater_2,rater_3", "pass,pass,fail", "fail,fail,fail", "pass,fail,")
    report = run("assess", file)
    assert (gold(report), report["settled"]) == ((1, 1), {"majority": 1, "unanimous": 1})
    assert (report["disputes_open"], report["next"]["step"]) == (1, "rule")
    assert "Two reviewers give the same verdict" in report["labels"][-1]


def test_a_row_for_each_reviewer_is_one_case_and_a_reused_id_is_another(tmp_path):
    def row(answer, who, label):
        return {"id": 1, "input": "Open?", "output": answer, "annotator": who, "label": label}

    rows = [row("Yes.", "Ana", "good"), row("Yes.", "Ben", "good"), row("Pears.", "Ana", "bad")]
    (file := tmp_path / "long.json").write_text(json.dumps(rows))
    assert run("assess", file)["settled"] == {"unanimous": 1, "single": 1}


def test_a_corrected_file_amends_its_labels_and_gives_a_changed_judge_a_new_version(table):
    run("assess", table("label,judge", "pass,fail", "pass,fail"))
    report = run("assess", table("label,judge", "pass,pass", "fail,fail"))
    assert (counts(report), report["judges"]["judge"]["judge"]) == (
        {"judge": [1, 0, 1, 0]},
        "judge@2",
    )
    assert find_problems() == []


def test_no_verdict_or_reason_becomes_a_slice(table):
    file = table("label,topic,judge,judge_reason,old_score", "pass,fees,pass,So.,0.3")
    run("assess", file)
    assert find_project("answers").cases.get().slices == {"topic": "fees"}


def test_rows_that_the_project_holds_out_are_refused(team, table):
    team.add_case(split="held-out", input="Question 0", actual_output="Reply 0")
    other = team.add_case(split="held-out", group="shared", input="Other", actual_output="Other")
    file = table("label,group", "good,", "bad,shared", "best,")
    refused = attempt("assess", file, "--project", "support")
    assert "rows 2, 3: support has this case or its group in the held-out split" in refused.stderr
    report = run("assess", file, "--project", "support", "--skip-invalid")
    assert (report["rubric"], report["cases"], report["skipped"]) == ("helpful@1", 1, 2)
    assert not other.reviews.exists()


def test_a_file_named_like_a_teams_project_stays_out_of_it(team, table):
    file = table("label", "good", name="support.csv")
    assert [run("assess", file)["project"] for _ in range(2)] == ["support-2"] * 2
    assert not team.project.cases.exists()


def test_the_gold_is_read_once_however_many_judges_there_are(table, monkeypatch):
    read = []
    monkeypatch.setattr(
        gold_set, "gold_for", lambda rubric: read.append(rubric) or gold_for(rubric)
    )
    report = run("assess", table("label,judge_a,judge_b", "pass,pass,fail", "fail,fail,fail"))
    assert (len(report["judges"]), len(read)) == (2, 1)


def test_a_terminal_that_lacks_an_emoji_still_gets_the_report(db, tmp_path):
    (file := tmp_path / "a.csv").write_text(
        "question,answer,human,judge\nHi?,Hello 🙂,fail,pass\nBye?,Bye,pass,pass\n", "utf-8"
    )
    with mock.patch.dict(os.environ):
        done = CliRunner(charset="cp1252").invoke(main, ["assess", str(file)])
    assert (done.exit_code, "Hello" in done.stdout) == (0, True)


def test_a_refusal_prints_no_escape_code(db, tmp_path):
    (file := tmp_path / "a.csv").write_text("question,answer,human\nA,B,\x1b]0;x\x07\nC,D,eh\n")
    refused = attempt("assess", file)
    assert (refused.exit_code, "]0;x" in refused.stderr) == (1, True)
    assert "\x1b" not in refused.output


def test_too_many_labels_are_refused_before_any_is_stored(db, tmp_path):
    rows = [["question", "answer", *(f"human_{n}" for n in range(100))]]
    rows += [[f"Q{n}", f"A{n}", *["pass", "fail"] * 50] for n in range(2001)]
    (file := tmp_path / "wide.csv").write_text("\n".join(map(",".join, rows)))
    assert "limit of 200,000 labels and scores" in attempt("assess", file).stderr
    assert run("project", "list") == []
