"""A blind sheet that comes back: sorted, half done, twice, late, or in another format."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from adjudication import rulings
from adjudication.gold import blocking_disputes, gold_for
from exchange.exporting.labels import export_labels
from goldsmith.erasure.cases import erase_case
from goldsmith.erasure.people import erase_person
from goldsmith.erasure.projects import delete_project
from labeling.models.labels import Exposure, Label
from labeling.review import skipping
from labeling.review.assignment import next_assignment
from labeling.review.exposure import expose_to_cases
from labeling.rounds import adjusting
from labeling.rounds.progress import pace_of
from labeling.rounds.selection import Selection
from metrics.calibration.gold_set import gold_set_for
from metrics.calibration.models import Check
from metrics.report.label_caveats import label_caveats
from tests import commands
from tests.goldsmith.test_erasure import tables_with
from tests.judging import judge_with
from tests.sheets import TOKEN, as_csv, bring_back, filled, make, rows_of


@pytest.fixture(autouse=True)
def data_stays_sound(team):
    yield
    assert commands.run("verify")["problems"] == []


def band_of(question):
    return "good" if int(question.split()[1]) % 3 else "bad"


def truthfully(row, place):
    return {"helpful": band_of(row["Question"]), "note": f"On {row['Question']}"}


def stored():
    labels = Label.objects.order_by("number").select_related("review__case", "reviewer", "rubric")
    return {
        (each.review.case.content["input"], each.reviewer.name): each.rubric.spec.name_of(each.band)
        for each in labels
    }


def refusal(path, *options):
    done = commands.attempt("import", "labels", "support", path, *options)
    assert (done.exit_code, Label.objects.count()) == (1, 0)
    return done.stderr


def test_its_labels_are_that_persons_in_the_round_and_can_make_a_dispute(team, tmp_path):
    cases = team.add_cases(6)
    team.open_round()
    rows = rows_of(filled(make(tmp_path), truthfully))
    rows = [row | {"helpful": f" {row['helpful'].upper()}"} for row in reversed(rows)]
    done = bring_back(as_csv(tmp_path / "back.csv", rows, delimiter=";"))
    assert (done["added"], done["reviewers"], gold_for(team.rubric)) == (6, {"Dr Lee": 6}, {})
    assert pace_of(team.project) is None
    team.label_all(team.first, "good")
    disputed = {review.case for review in blocking_disputes(team.rubric)}
    assert disputed == {cases[2], cases[5]}
    rulings.rule(
        team.review(cases[2]), team.lead.user, band="good", cause="labelling", reason="So."
    )
    report = commands.run("agreement", "support", "--rubric", "helpful")
    assert report["humans"]["percent"]["value"] == pytest.approx(4 / 6)
    assert (report["disclosed"]["by_sheet"], report["disclosed"]["imported"]) == (6, 0)
    assert "6 from Dr Lee" in label_caveats(gold_set_for(team.rubric))[-1]
    exported = {
        (row["reviewer"], row["by_sheet"], row["blind"]) for row in export_labels(team.rubric).rows
    }
    assert exported == {("Dr Lee", "yes", "yes"), ("first@support.example", "no", "yes")}


def test_blank_unsure_and_edited_rows_are_named_and_go_back_to_the_queue(team, tmp_path):
    team.add_cases(6)
    team.open_round(reviewers=1, overlap=0)
    good = {"helpful": "good"}
    cells = [
        good,
        {},
        {"helpful": "Unsure"},
        good | {"Answer": "Mended."},
        good | {TOKEN: "x"},
        good,
    ]
    path = filled(make(tmp_path), lambda row, place: cells[place])
    done = bring_back(path)
    said = " ".join(done["notices"])
    assert (done["added"], done["skipped"]) == (2, 4)
    for named in [
        "no label: row 3",
        "unsure: row 4",
        "column: row 5",
        "changed: row 6",
        "4 cases went",
    ]:
        assert named in said
    again = rows_of(make(tmp_path, file="again.csv"))
    assert [row["Question"] for row in again] == [row["Question"] for row in rows_of(path)[1:5]]
    bring_back(path)  # the first sheet no longer speaks for those cases
    assert next_assignment(team.first) is None


def test_a_column_that_was_sorted_apart_gives_no_wrong_label(team, tmp_path):
    team.add_cases(5)
    team.open_round()
    rows = rows_of(filled(make(tmp_path), truthfully))
    tokens = [row[TOKEN] for row in reversed(rows)]
    moved = [row | {TOKEN: token} for row, token in zip(rows, tokens, strict=True)]
    assert bring_back(as_csv(tmp_path / "back.csv", moved))["skipped"] == 4
    assert stored() == {(rows[2]["Question"], "Dr Lee"): rows[2]["helpful"]}


@pytest.mark.parametrize("is_easy", [lambda place: place < 10, lambda place: place % 2])
def test_the_easy_half_never_passes_for_a_random_sample(team, tmp_path, is_easy):
    cases = team.add_cases(40, split="held-out")
    round = team.open_round(reviewers=1, overlap=0, selection=Selection(sample=20))
    judge_with(team, dict.fromkeys(cases, 0.9))
    path = filled(make(tmp_path), lambda row, place: {"helpful": "good"} if is_easy(place) else {})
    bring_back(path)
    gold_set = gold_set_for(team.rubric)
    assert (len(gold_set.held_out), gold_set.waiting) == (10, 10)
    refused = commands.attempt("calibrate", "support", "--judge", "recorded", "--check")
    assert "10 held-out cases came back on a sheet without a label" in refused.output
    assert not Check.objects.exists()
    adjusting.set_state(round, "closed", None)
    assert len(gold_set_for(team.rubric).excluded) == 10  # they count as the judge's errors
    bring_back(filled(path, lambda row, place: {"helpful": "good"}))
    gold_set = gold_set_for(team.rubric)
    assert (len(gold_set.held_out), gold_set.waiting, gold_set.excluded) == (20, 0, [])


@pytest.mark.parametrize("name", ["Dr Lee", "first@support.example"])
@pytest.mark.parametrize("is_cancelled", [False, True])
def test_a_sheet_that_never_comes_back_is_no_error_of_the_judge(team, tmp_path, name, is_cancelled):
    team.add_cases(20, split="held-out")
    round = team.open_round(reviewers=1, overlap=0, selection=Selection(sample=12))
    skipping.defer(hard := next_assignment(team.first))
    make(tmp_path, name, "--cases", 5)
    for _ in range(3):
        team.label(team.third, "good")
    if is_cancelled:
        commands.run("round", "set", "support", 1, "--cancel-sheet", 1)
    adjusting.set_state(round, "closed", None)
    gold_set = gold_set_for(team.rubric)
    assert (len(gold_set.held_out), gold_set.excluded) == (3, [hard.case_id])


def test_a_sheet_with_only_unsure_rows_frees_its_cases_and_points_to_the_notes(team, tmp_path):
    team.add_cases(1)
    team.open_round(reviewers=1)
    done = bring_back(
        filled(make(tmp_path), lambda row, place: {"helpful": "unsure", "note": "Odd."})
    )
    assert "whose note you must read in the file: row 2" in " ".join(done["notices"])
    assert next_assignment(team.first)


def test_someone_who_has_joined_and_seen_the_answer_does_not_label_blind(team, tmp_path):
    [case] = team.add_cases(1)
    team.open_round()
    path = filled(make(tmp_path, "ann@support.example"), truthfully)
    expose_to_cases(team.add("ann", "lead").user, team.rubric, [case.pk])
    bring_back(path)
    assert Label.objects.get().blind is False


def test_coming_back_twice_adds_nothing_and_a_correction_counts(team, tmp_path):
    team.add_cases(3)
    team.open_round()
    path = filled(make(tmp_path), lambda row, place: {"helpful": "good"})
    assert [bring_back(path)["added"] for _ in range(2)] == [3, 0]
    assert Label.objects.count() == 3
    team.label_all(team.first, "good")
    done = bring_back(filled(path, lambda row, place: {"helpful": band_of(row["Question"])}))
    assert (done["added"], done["unchanged"], blocking_disputes(team.rubric).count()) == (1, 2, 1)


def test_a_late_sheets_labels_are_kept(team, tmp_path):
    team.add_cases(3)
    team.open_round()
    path = filled(make(tmp_path), truthfully)
    commands.run("round", "set", "support", 1, "--cancel-sheet", 1)
    for member in (team.first, team.second):
        team.label_all(member, "good")
    assert bring_back(path)["added"] == 3
    assert (len(stored()), blocking_disputes(team.rubric).count()) == (9, 1)


@pytest.mark.parametrize("joins_later", [False, True])
@pytest.mark.parametrize("desk_first", [False, True])
def test_a_members_sheet_and_desk_labels_are_one_vote(team, tmp_path, joins_later, desk_first):
    [case] = team.add_cases(1)
    round = team.open_round()
    member = None if joins_later else team.add("ann")
    path = filled(make(tmp_path, "Ann@support.example"), lambda row, place: {"helpful": "bad"})
    if member:
        commands.run("round", "set", "support", 1, "--cancel-sheet", 1)
    member = member or team.add("ann")
    held = next_assignment(member)
    at_the_desk = ["desk", "label", held.key, "good", "--as", member.user.email]
    steps = [lambda: commands.run(*at_the_desk), lambda: bring_back(path)]
    for step in steps if desk_first else reversed(steps):
        step()
    assert stored() == {("Question 1", "ann@support.example"): "good"}
    assert (round.slots.filter(state="filled").count(), gold_for(team.rubric)) == (1, {})
    assert team.label(team.first, "good").case == case
    assert gold_for(team.rubric)[case.pk].settled == "unanimous"


def test_a_row_with_one_criterion_of_two_keeps_that_label_and_waits(team, tmp_path):
    team.add_cases(2)
    tone = team.add_rubric(
        "id: tone\nname: Tone\nconstruct: Polite?\nfields: [input, actual_output]"
    )
    team.open_round(team.rubric, tone, reviewers=1, overlap=0)
    cells = [{"helpful": "good", "tone": "pass"}, {"helpful": "good", "tone": "unsure"}]
    done = bring_back(filled(make(tmp_path), lambda row, place: cells[place]))
    assert (done["added"], len(gold_for(tone)), len(gold_for(team.rubric))) == (3, 1, 1)
    assert "marked unsure for tone: row 3" in " ".join(done["notices"])


def test_bad_input_is_refused_with_its_cause(team, tmp_path):
    team.add_cases(2)
    team.open_round()
    path = make(tmp_path)
    assert "no label to take" in refusal(path)
    rows, back = rows_of(filled(path, truthfully)), tmp_path / "back.csv"
    theirs = rows_of(filled(make(tmp_path, "Ann", file="ann.xlsx"), truthfully))
    renamed = [{("verdict" if k == "helpful" else k): v for k, v in row.items()} for row in rows]
    for cause, changed in {
        "row 4: an earlier row": [*rows, rows[0] | {"helpful": "best"}],
        "sheet 1 of round 1 and of sheet 2": [*rows, *theirs],
        "none of its tokens": [row | {TOKEN: "other"} for row in rows],
        "no column named helpful": renamed,
        'row 2: helpful is "1"': [rows[0] | {"helpful": "1"}, rows[1]],
    }.items():
        assert cause in refusal(as_csv(back, changed))
    for command in (["import", "cases", "support"], ["assess"]):
        assert "is a blind sheet" in commands.attempt(*command, path).stderr
    assert bring_back(back, "--dry-run", "--skip-invalid")["added"] == 1
    assert bring_back(back, "--value", "1=best")["added"] == 2
    assert stored()[rows[0]["Question"], "Dr Lee"] == "best"


def test_whoever_uploads_it_is_exposed_to_the_cases_that_it_labels(team, tmp_path):
    team.add_cases(3)
    team.open_round()
    pages, url = team.pages(team.lead), "/p/support/rounds/1/sheets/"
    pages.post(url, {"name": "Dr Lee"})
    (path := tmp_path / "sheet.xlsx").write_bytes(b"".join(pages.get(f"{url}1/").streaming_content))
    assert not Exposure.objects.exists()
    filled(path, lambda row, place: {"helpful": "good"} if place else {})
    file = SimpleUploadedFile("back.xlsx", path.read_bytes())
    preview = pages.post("/p/support/cases/import/", {"kind": "labels", "file": file}).url
    assert "Added 2 labels" in pages.post(preview, {"import": ""}, follow=True).text
    exposed = Exposure.objects.values_list("user", "case__content")
    assert {(user, content["input"]) for user, content in exposed} == {
        (team.lead.user_id, row["Question"]) for row in rows_of(path)[1:]
    }
    assert pages.get(f"{url}1/").status_code == 404


def test_erasure_covers_sheets(team, tmp_path):
    secret = team.add_case(input="Question 7 MARK", actual_output="Reply")
    team.add_case()
    team.open_round()
    path = filled(make(tmp_path), truthfully)
    assert "Ask Dr Lee to delete sheet 1" in erase_case(team.project, secret.key, "Asked.", None)
    again = zipfile.ZipFile(io.BytesIO(make(tmp_path, file="again.xlsx").read_bytes()))
    assert b"MARK" not in b"".join(map(again.read, again.namelist()))
    alias = erase_person(team.project, "Dr Lee", "Asked.", None)
    assert bring_back(path)["reviewers"] == {alias: 1}
    make(tmp_path, "second@support.example")
    erase_person(team.project, "second@support.example", "Asked.", None)
    assert [tables_with(text) for text in ("MARK", "Dr Lee", "second@")] == [[], [], []]
    assert commands.run("verify")["ok"]
    delete_project(team.project, "support")
