"""Files as teams have them: each gives its right value, or asks and then does."""

import json
import re
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import Project
from goldsmith.invariants import find_problems
from labeling.models.labels import Label
from tests.commands import attempt, run

INPUTS = Path(__file__).parents[2] / "inputs"
CELLS = ("true_pass", "false_pass", "true_fail", "false_fail")
USUAL = [4, 1, 2, 1]
TWO_FILES = [INPUTS / "two-files" / name for name in ("people.jsonl", "grader.jsonl")]
WHOSE = ["--map=people.jsonl:supported=label", "--map=grader.jsonl:supported=score", "--pass=1"]

pytestmark = pytest.mark.django_db


@pytest.fixture
def write(tmp_path):
    def file(name, *lines):
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
        return tmp_path / name

    return file


def counts(report):
    return {name: [judge[cell] for cell in CELLS] for name, judge in report["judges"].items()}


def by_criterion(report):
    return {name: counts(each) for name, each in report["criteria"].items()}


def refusal(*words):
    before = Project.objects.count()
    done = attempt("assess", *words)
    assert (done.exit_code, Project.objects.count()) == (1, before)
    return done.stderr


def test_a_label_that_follows_the_score_is_asked_about():
    file = INPUTS / "label-is-the-judges.json"
    assert "Whose is label? It never differs from score" in refusal(file, "--pass=4")
    assert "a person's verdict" in refusal(file, "--map=label=score")


def test_a_judges_own_verdict_wins_over_its_score(write):
    file = INPUTS / "verdict-and-score.csv"
    assert "--map pass=COLUMN --pass pass=VALUE" in refusal(file)
    assert counts(run("assess", file, "--map=pass=score", "--pass=true")) == {"pass": [5, 0, 3, 0]}
    named = write("n.csv", "answer,human,judge_score,judge_verdict", "A,fail,0.75,fail")
    assert counts(run("assess", named)) == {"judge_verdict": [0, 0, 1, 0]}


def test_a_stray_rating_is_named_with_the_other_questions():
    said = refusal(file := INPUTS / "mistyped-rating.csv")
    assert "row 2: human_rating is 55" in said
    assert "It has 2, 3, 4, 5." in said
    for answer in ("--skip-invalid", "--unlabelled=55"):
        assert run("assess", file, "--pass=4", answer)["gold"] == {
            "acceptable": 4,
            "unacceptable": 3,
        }


@pytest.mark.parametrize("options", [[], ["--map=answer_a=actual_output", "--pass=a"]])
def test_preferences_are_refused(options):
    assert "preferences between two answers" in refusal(INPUTS / "a-or-b.csv", *options)


def test_agreement_is_converted_and_is_not_blind():
    for _ in range(2):
        report = run("assess", INPUTS / "agrees-with-the-judge.csv", "--pass=1")
        assert counts(report) == {"judge_score": USUAL}
        assert "On 8 answers, people saw the judge's verdict" in report["labels"][-1]
    assert list(Label.objects.values_list("blind", flat=True)) == [False] * 8
    assert find_problems() == []


def test_a_value_that_is_no_label_is_neither_good_nor_bad(write):
    file = write("a.csv", "answer,human,judge", "A,pass,pass", "B,Unsure,pass", "C,later,pass")
    report = run("assess", file, "--unlabelled=later")
    assert (report["cases"], counts(report)) == (3, {"judge": [1, 0, 0, 0]})


def test_each_criterion_is_a_rubric():
    report = run("assess", file := INPUTS / "two-criteria.csv")
    expected = {"facts": {"judge_facts": USUAL}, "tone": {"judge_tone": [5, 2, 1, 0]}}
    assert (by_criterion(report), report["pass_all"]) == (expected, {"passed": 3, "of": 8})
    assert re.search(r"\ntone +judge_tone +2 of 3 .* 0 of 5", attempt("assess", file).stdout)
    assert find_problems() == []


def test_criteria_that_are_assessed_in_turn_do_not_meet():
    for name in ("facts", "tone"):
        report = run("assess", INPUTS / "two-criteria.csv", f"--map=human_{name}=label")
        assert (list(report["criteria"]), report["disputes_open"]) == ([name], 0)
    assert counts(report) == {"judge_tone": [5, 2, 1, 0]}


def test_rows_name_criteria_and_judges():
    file, columns = (
        INPUTS / "one-row-a-criterion.csv",
        "item=id aspect=criterion grader_model=judge",
    )
    assert "--map item=COLUMN --map aspect=COLUMN --map grader_model=COLUMN" in refusal(file)
    report = run("assess", file, *(f"--map={column}" for column in columns.split()))
    assert report["cases"] == 8
    assert by_criterion(report) == {
        "facts": {"large": [5, 0, 3, 0], "small": USUAL},
        "tone": {"large": [4, 0, 3, 0], "small": [4, 2, 1, 0]},
    }
    assert (
        "These labels cannot tell large and small apart." in report["criteria"]["tone"]["ranking"]
    )
    assert by_criterion(run("assess", file)) == by_criterion(report)


def test_criteria_in_one_column_may_have_different_scales(write):
    rows = ["A,facts,1", "A,tone,5", "B,facts,0", "B,tone,2"]
    file = write("a.csv", "answer,criterion,human", *rows)
    assert "human for facts" in refusal(file, "--pass=4")
    report = run("assess", file, "--pass=4", "--pass=human for facts=1")
    assert report["pass_all"] == {"passed": 1, "of": 2}


def test_files_are_joined_by_id():
    assert "people.jsonl:supported=COLUMN --pass people.jsonl:supported=" in refusal(*TWO_FILES)
    report = run("assess", *TWO_FILES, *WHOSE)
    assert (counts(report), report["skipped"]) == ({"supported": USUAL}, 1)
    assert "people.jsonl, as matching nothing: q99." in " ".join(report["notices"])
    assert counts(run("assess", *TWO_FILES)) == counts(report)


def test_files_are_joined_by_text_and_never_by_position(write):
    people = write("human.csv", "question,answer,verdict", "Q,A,pass", "Q,B,fail")
    judge = write("judge.csv", "question,answer,verdict", "Q,B,fail", "Q,A,pass")
    assert counts(run("assess", people, judge)) == {"verdict": [1, 0, 1, 0]}
    assert "holds the id" in refusal(people, write("bare.csv", "judge", "pass", "fail"))


@pytest.mark.parametrize(
    ("rows", "doubt"),
    [(["2,B,pass", "2,B,fail"], "stands twice"), (["2,Other,pass"], "two different texts")],
)
def test_a_doubtful_join_is_asked_about(write, rows, doubt):
    people = write("a.csv", "id,answer,human", "1,A,pass", "2,B,fail")
    judge = write("b.csv", "id,answer,judge", "1,A,pass", *rows)
    assert doubt in refusal(people, judge)
    assert counts(run("assess", people, judge, "--skip-invalid")) == {"judge": [1, 0, 0, 0]}


def test_a_name_alone_merges_no_projects(write):
    files = [("Отзывы.csv", "A"), ("客服评估.csv", "C"), ("Отзывы.csv", "B"), ("Отзывы.csv", "A")]
    reports = [run("assess", write(name, "answer,human", f"{text},pass")) for name, text in files]
    assert [r["project"] for r in reports] == ["project", "project-2", "project-3", "project"]


def test_a_new_answer_replaces_the_kept_one(write):
    file = write("a.csv", "answer,human", "A,1", "B,1", "C,0")
    good = [
        run("assess", file, *said)["gold"]["acceptable"]
        for said in (["--pass=1"], [], ["--pass=0"], [])
    ]
    assert good == [2, 2, 1, 1]


def test_judges_are_ranked_and_their_shared_errors_named(write):
    rows = [f"q{n},A{n},fail,pass,{'fail' if n else 'pass'}" for n in range(30)]
    rows += [f"q{n},A{n},pass,pass,pass" for n in range(30, 60)]
    report = run("assess", write("a.csv", "id,answer,human,judge_a,judge_b", *rows))
    assert list(report["judges"]) == ["judge_b", "judge_a"]
    assert report["ranking"][1:] == [
        "judge_b is better than judge_a by more than chance explains.",
        "On 1 answer both are wrong: q0.",
    ]


def test_a_reference_is_kept_and_a_date_is_no_answer(write):
    row = {"question": "Q", "ground_truth_answer": "R", "when": "2026-03-01 10:00", "human": "pass"}
    run("assess", write("a.jsonl", json.dumps(row | {"gradingResult": {"pass": "fail"}})))
    project = Project.objects.get()
    assert project.cases.get().content == {"input": "Q", "expected_output": "R"}
    assert project.judges.get().slug == "gradingResult-pass"


def test_labels_on_single_turns_are_named(write):
    turns = [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A", "rating": 1}]
    file = write("a.jsonl", json.dumps({"messages": turns * 2, "human": "pass"}))
    assert "is not one question and one answer" in refusal(file, "--map=messages=input")
    assert "Left out rating on single turns" in " ".join(run("assess", file)["notices"])


def upload(team, name, data):
    pages = team.pages(team.lead)
    return pages, pages.post("/assess/", {"file": SimpleUploadedFile(name, data)}, follow=True)


def test_a_damaged_upload_leaves_no_project(team):
    _, page = upload(team, "broken.xlsx", b"no workbook")
    assert "broken.xlsx" in page.context["table_form"].errors["__all__"][0]
    assert Project.objects.count() == 1


def test_on_the_page_too_a_verdict_wins_and_cells_are_shown_as_text(team):
    data = (INPUTS / "verdict-and-score.csv").read_bytes().replace(b"At 11.", b"<b>At 11.")
    pages, page = upload(team, "a.csv", data)
    assert ("&lt;b&gt;At 11." in page.text, "<b>At 11." in page.text) == (True, False)
    answers = {"column-3": "score", "column-4": "score", "passing-2": "true", "import": ""}
    report = pages.post(page.request["PATH_INFO"], answers, follow=True)
    assert [report.context["counts"][cell] for cell in CELLS] == [5, 0, 3, 0]
    assert report.context["name"] == "pass"
