"""`import` reads columns as `assess` does, and both keep their answers."""

import json

import pytest
from openpyxl import Workbook

from labeling.models.cases import Case
from labeling.models.labels import Label
from tests.commands import attempt, run
from tests.exchange.files.traces.test_readings import A, Q, call, root
from tests.exchange.files.traces.test_traces import written
from tests.team import RUBRIC

CASES, LABELS = (("import", kind, "support") for kind in ("cases", "labels"))


@pytest.fixture
def write(tmp_path):
    def file(*lines, name="a.csv"):
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return file


def refusal(*words):
    done = attempt(*words)
    assert done.exit_code == 1
    return done.stderr


def bands():
    return list(Label.objects.order_by("pk").values_list("band", flat=True))


@pytest.mark.parametrize(
    "lines",
    [
        ["case,human_helpful,human_tone", "c1,good,bad"],
        ["case,reviewer,human_helpful,human_tone,judge_helpful", "c1,ana,good,bad,bad"],
        ["case,reviewer,criterion,label", "c1,ana,Helpful,good", "c1,ben,tone,bad"],
    ],
)
def test_only_the_criterion_that_names_the_rubric_is_read(team, write, lines):
    team.add_case()
    assert "Left out" in run(*LABELS, write(*lines))["notices"][-1]
    assert bands() == [2]


@pytest.mark.parametrize(
    "lines",
    [
        ["case,human_facts,human_tone", "c1,good,bad"],
        ["case,helpful,tone", "c1,good,bad"],
        ["case,ana_helpful,ana_tone", "c1,good,bad"],
        ["case,reviewer,judge_verdict", "c1,ana,good"],
        ["case,reviewer,criterion,label", "c1,ana,facts,good", "c1,ben,tone,bad"],
    ],
)
def test_a_second_criterion_or_a_judge_is_not_taken_for_a_reviewer(team, write, lines):
    team.add_case()
    assert "map" in refusal(*LABELS, write(*lines)).lower()
    assert bands() == []


def test_answers_about_labels_are_kept_for_their_rubric_and_scale(team, write):
    for _ in range(4):
        team.add_case()
    said = ["--header-row=2", "--map=Status=ignore", "--value=5=best"]

    def file(*rows):
        return write("By,Ana", "case,ana,Status", *rows)

    run(*LABELS, file("c1,5,2"), *said, "--dry-run")
    refusal(*LABELS, file("c1,5,2"))
    run(*LABELS, file("c1,5,2"), *said)
    run(*LABELS, file("c2,5,1"))
    run(*LABELS, file("c3,5,1", "c4,9,1"))  # now out of 10
    assert bands() == [3, 3, 1, 3]
    team.add_rubric(RUBRIC.replace("helpful", "tone"))
    refusal(*LABELS, file("c1,5,2"), "--rubric=tone")


def test_a_judges_scale_is_not_kept_for_another(team, write):
    team.add_case()
    command = ["import", "scores", "support", write("case,score", "c1,4")]
    run(*command, "--judge=one", "--scale=1-5")
    assert run(*command, "--judge=one")["unchanged"] == 1
    assert "must be from 0 to 1" in refusal(*command, "--judge=two")


@pytest.mark.parametrize("command", [CASES, ("assess", "--project=p")])
def test_a_sheet_and_a_list_are_kept_while_the_file_has_the_same_ones(team, tmp_path, command):
    def workbook(answer, *titles):
        book = Workbook()
        for sheet in map(book.create_sheet, titles):
            sheet.append(["question", "answer", "human"])
            sheet.append([f"{sheet.title} {answer}", answer, "pass"])
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    def lists(answer, *keys):
        rows = {k: [{"question": f"{k} {answer}", "answer": answer, "human": "pass"}] for k in keys}
        (tmp_path / "a.json").write_text(json.dumps(rows))
        return tmp_path / "a.json"

    for file, option in ((workbook, "--sheet=new"), (lists, "--rows=new")):
        run(*command, file(f"{file.__name__} 1", "old", "new"), option)
        assert run(*command, file(f"{file.__name__} 2", "old", "new"))["added"] == 1
        refusal(*command, file("3", "old", "new", "newer"))
    assert {case.content["input"].split()[0] for case in Case.objects.all()} == {"new"}


def test_labels_and_verdicts_are_no_slices(team, write):
    row = {"question": "Q", "answer": "A", "topic": "fees", "human": "no", "Ana": "weak"}
    row |= {"judge_reason": "Short.", "outcome": "fail", "metadata": {"gpt_score": 1, "lang": "en"}}
    file = write(json.dumps(row), name="a.jsonl")
    notices = run(*CASES, file)["notices"]
    assert "Left out 5 columns: human, Ana, judge_reason, outcome, gpt_score." in notices
    run(*CASES, file, "--batch=b", "--map=outcome=keep", "--map=gpt_score=keep")
    plain = {"topic": "fees", "lang": "en"}
    slices = [case.slices for case in team.project.cases.order_by("pk")]
    assert slices == [plain, plain | {"outcome": "fail", "gpt_score": "1"}]


@pytest.mark.parametrize("parent", [None, "root"])
@pytest.mark.parametrize(("guard", "span"), [("moderate", "chat"), ("chat", "chat (Be brief.)")])
def test_a_guards_own_trace_is_asked_about_once(team, write, guard, span, parent):
    def file(*runs):
        runs += tuple(root(trace=each["trace_id"]) for each in runs if parent)
        return write(written(".jsonl", list(runs)), name="t.jsonl")

    guards = call(guard, "Guard.", Q, "safe", "t1", parent)
    both = [guards, call("chat", "Be brief.", Q, A, "t2", parent)]
    assert "several kinds of trace" in refusal(*CASES, file(*both))
    run(*CASES, file(*both), "--span", span)
    run(*CASES, file(*both), "--batch=next")
    assert "no trace makes a case" in refusal(*CASES, file(guards), "--batch=last")
    assert [case.content["actual_output"] for case in team.project.cases.all()] == [A, A]


@pytest.mark.parametrize("options", [[], ["--sessions"]])
def test_no_id_of_a_user_or_a_session_is_text_or_a_slice(team, write, options):
    team.add_rubric(RUBRIC.replace("helpful", "chat").replace("input, actual_output", "turns"))
    metadata = {"userId": "u-77", "thread_id": "s-88", "who": "for u-77", "user_tier": "pro"}
    trace = call("chat", "Be brief.", Q, A, parent=None) | {"extra": {"metadata": metadata}}
    run(*CASES, write(written(".jsonl", [trace]), name="t.jsonl"), *options)
    stored = str(team.project.cases.values("content", "slices").get())
    assert ("u-77" in stored, "s-88" in stored, "'pro'" in stored) == (False, False, True)
