"""What a blind sheet holds, and which cases it reserves."""

import zipfile
from datetime import timedelta

import openpyxl
import pytest
import time_machine
from django.utils import timezone

from accounts.invitations import invite
from accounts.models import User
from labeling.review.assignment import next_assignment
from labeling.review.desk import why_empty, workload
from labeling.rounds.capacity import remove_member
from labeling.rounds.progress import progress_of
from tests import commands
from tests.sheets import TOKEN, make, rows_of
from tests.team import RUBRIC


def refusal(folder, name="Dr Lee", *options, file="s.xlsx"):
    done = commands.attempt(
        "round", "sheet", "support", 1, "--for", name, "--out", folder / file, *options
    )
    assert done.exit_code == 1
    return done.stderr


def test_it_has_the_rounds_order_the_rubric_and_a_drop_down_for_each_criterion(team, tmp_path):
    team.add_cases(30)
    tone = team.add_rubric(
        "id: note\nname: Tone\nconstruct: Polite?\nfields: [input, actual_output]"
    )
    round = team.open_round(team.rubric, tone)
    path = make(tmp_path, "Dr Lee", "--cases", 20)
    rows, book = rows_of(path), openpyxl.load_workbook(path)
    assert list(rows[0]) == [TOKEN, "Question", "Answer", "helpful", "note", "note (text)"]
    in_order = dict.fromkeys(s.case.content["input"] for s in round.slots.order_by("position"))
    assert [row["Question"] for row in rows] == list(in_order)[:20]
    offered = {
        str(rule.sqref): [cell.value for [cell] in book["Rubric"][rule.formula1.partition("!")[2]]]
        for rule in book["Cases"].data_validations.dataValidation
    }
    assert offered == {
        "D2:D21": ["bad", "weak", "good", "best", "unsure"],
        "E2:E21": ["fail", "pass", "unsure"],
    }
    said = str(list(book["Rubric"].values))
    assert all(
        text in said for text in ["settle the customer", "Leaves the question open.", "tone"]
    )


@pytest.mark.parametrize("file", ["sheet.xlsx", "sheet.csv"])
def test_text_stays_text(team, tmp_path, file):
    texts = ["=1+1", "007", "https://example.com", "<r>x</r>", "{=A1}", "a\nb 🙂"]
    for text in texts:
        team.add_case(input="Why?", actual_output=text)
    team.open_round()
    path = make(tmp_path, "=cmd()", file=file)
    guarded = {"=1+1": "'=1+1"} if file.endswith("csv") else {}
    assert {row["Answer"] for row in rows_of(path)} == {guarded.get(t, t) for t in texts}
    if not guarded:
        parts = b"".join(map(zipfile.ZipFile(path).read, zipfile.ZipFile(path).namelist()))
        assert (b"<f>" in parts, b"<hyperlink" in parts) == (False, False)


def test_a_conversation_shows_what_the_desk_shows(team, tmp_path):
    rubric = team.add_rubric(
        RUBRIC.replace("helpful", "talk").replace("input, actual_output", "turns, tools_called")
    )
    tool = {"name": "look_up", "input_parameters": {"order": 7}}
    answer = {
        "role": "assistant",
        "content": "Sent.",
        "tools_called": [tool],
        "retrieval_context": ["Unlisted"],
    }
    team.add_case(turns=[{"role": "user", "content": "Where?"}, answer], context=["Unlisted"])
    team.open_round(rubric)
    [row] = rows_of(make(tmp_path))
    assert list(row) == [TOKEN, "Conversation", "talk", "note"]
    assert (
        row["Conversation"]
        == 'USER: Where?\n\nASSISTANT: Sent.\nTools called: look_up\nParameters: {"order": 7}'
    )


def test_a_long_case_is_never_cut_silently(team, tmp_path):
    tall = "\n".join(f"Line {n}" for n in range(100))
    team.add_case(key="huge", input="Huge?", actual_output="🙂" * 17_000)
    team.add_case(input="Tall?", actual_output=tall)
    team.add_case(input="Short?", actual_output="Yes.")
    team.open_round(reviewers=1)
    path = tmp_path / "sheet.xlsx"
    made = commands.run("round", "sheet", "support", 1, "--for", "Dr Lee", "--out", path)
    assert (made["rows"], made["too_long"]) == (2, ["huge"])
    assert {row["Answer"]: bool(row["Read on"]) for row in rows_of(path)} == {
        tall: True,
        "Yes.": False,
    }
    parts = [text for _, text in openpyxl.load_workbook(path)["Long texts"].values if text]
    assert ("\n".join(parts), max(part.count("\n") for part in parts)) == (tall, 11)
    assert next_assignment(team.first).case.key == "huge"


@pytest.mark.parametrize("name", ["Dr Lee", "FIRST@support.example"])
@pytest.mark.parametrize("ending", ["expires", "cancelled"])
def test_it_reserves_its_cases_until_it_ends(team, tmp_path, name, ending):
    team.add_cases(3)
    team.open_round(reviewers=1)
    make(tmp_path, name)
    with time_machine.travel(timezone.now() + timedelta(days=13)) as clock:
        assert (next_assignment(team.first), workload(team.first)["left"]) == (None, 0)
        assert "spreadsheet" in why_empty(team.first)
        assert "has no case for Ann" in refusal(tmp_path, "Ann")
        if ending == "expires":
            clock.shift(timedelta(days=2))
        else:
            commands.run("round", "set", "support", 1, "--cancel-sheet", 1)
        assert workload(team.first)["left"]
        team.label_all(team.first, "good")
        [shown] = commands.run("round", "list", "support")
    assert (shown["labels"], shown["sheets"][0]["state"][:6]) == (3, ending[:6])
    assert commands.run("verify")["ok"]


def test_asking_twice_gives_the_same_sheet_and_a_failed_write_reserves_nothing(team, tmp_path):
    team.add_cases(6)
    round = team.open_round()
    users = User.objects.count()
    assert "must end in .xlsx or .csv" in refusal(tmp_path, file="s.json")
    assert "1 to 500" in refusal(tmp_path, "Dr Lee", "--cases", 501)
    assert (round.sheets.count(), User.objects.count(), list(tmp_path.iterdir())) == (0, users, [])
    first = make(tmp_path, "Dr Lee", "--cases", 2).read_bytes()
    assert make(tmp_path, "dr  lee", "--cases", 2).read_bytes() == first
    more = rows_of(make(tmp_path, "Dr Lee", "--cases", 4, file="more.csv"))
    assert len({row["Question"] for row in [*more, *rows_of(tmp_path / "sheet.xlsx")]}) == 6


def test_a_name_that_may_be_a_members_is_asked_about(team, tmp_path):
    team.add_case()
    round = team.open_round()
    assert "Is First your colleague first@support.example?" in refusal(tmp_path, "First")
    invite(team.project, "ann@example.com", "reviewer", team.lead.user)
    assert "Is Ann your colleague ann@example.com?" in refusal(tmp_path, "Ann")
    User.objects.filter(pk=team.second.user_id).update(name="Sam Okafor")
    make(tmp_path, "sam okafor")
    assert round.sheets.get().user == team.second.user


def test_a_round_that_waits_for_a_sheet_is_not_stuck(team, tmp_path):
    for member in (team.first, team.second, team.third):
        remove_member(member, None)
    team.add_cases(2)
    round = team.open_round()
    assert progress_of(round)["stuck"] == 2
    make(tmp_path)
    assert progress_of(round)["stuck"] == 0
