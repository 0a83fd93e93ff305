"""From answers that nobody has labelled to the desk, in the browser's forms and by `assess`."""

import json

import pytest

from accounts.models import Member, Project
from exchange.assess import command_labelling
from exchange.assess.combined import loading
from goldsmith.invariants import find_problems
from labeling.models.labels import Label
from tests.commands import attempt, run
from tests.exchange.assess.test_pages import FirstView, answer, drop, uploaded
from tests.exchange.assess.test_readings import INPUTS
from tests.forms import forms_in

NO_LABELS, TRACES = INPUTS / "no-labels.csv", INPUTS.parent / "exchange/files/traces"


def table(headings, *cells, name="answers.csv"):
    rows = [f"Question {n},Reply {n},{cells[n % len(cells)]}" for n in range(12)]
    return name, "\n".join([f"question,answer,{headings}", *rows])


def press(page, text, **typed):
    [(form, button)] = [(f, b) for f in forms_in(page.text) for b in f.buttons if text in b["text"]]
    return page.client.post(*form.press(button, page.request["PATH_INFO"], **typed), follow=True)


def offers_labelling(preview):
    return '<button class="primary" name="label">' in preview.text


def at_the_desk(page):
    assert page.resolver_match.url_name == "assignment", FirstView(page).text
    return page.text


def test_one_click_makes_the_rubric_and_the_round_and_a_second_adds_nothing(team):
    preview = drop(team, NO_LABELS)
    assert offers_labelling(preview)
    assert preview.context["form"].question_fields() == []
    desk = at_the_desk(press(preview, "Label them now"))
    assert ("visits" in desk, "loans<" in desk) == (False, False)
    at_the_desk(press(preview, "Label them now"))
    at_the_desk(press(drop(team, NO_LABELS), "Label them now"))
    project = Project.objects.exclude(slug="support").get()
    round, spec = project.rounds.get(), project.rubrics.get().spec
    assert (round.reviewers, round.chosen, round.case_count) == (1, "random", 8)
    assert [band.name for band in spec.bands] == ["bad", "good"]
    assert find_problems() == []


def test_a_team_gets_two_reviewers_a_case_under_its_own_rubric(team):
    for kind, batch in (("cases", ""), ("table", "more")):
        team.project.rounds.update(state="paused")
        data = {"file": uploaded(NO_LABELS), "kind": kind, "batch": batch}
        preview = team.pages(team.lead).post("/p/support/cases/import/", data, follow=True)
        assert offers_labelling(preview)
        at_the_desk(press(preview, "Label them now"))
    rounds = [(r.reviewers, r.case_count, r.versions) for r in team.project.rounds.all()]
    assert rounds == [(2, 8, [team.rubric])] * 2


@pytest.mark.parametrize("cells", [("yes", "no"), ("pass", "fail"), ("1", "4", "5")])
def test_a_column_with_the_values_of_a_label_is_asked_about_and_never_at_the_desk(team, cells):
    file = table("ZZ-MARK", *cells)
    page = team.pages(team.lead).post(
        "/assess/", {"file": uploaded(file), "label": ""}, follow=True
    )
    assert not offers_labelling(page)
    assert "Which column holds a person's label?" in FirstView(page).text
    desk = press(page, "label them now")
    assert "ZZ-MARK" not in at_the_desk(desk)
    assert [each["name"] for each in desk.context["sections"]] == ["input", "actual_output"]


def test_labels_in_unknown_words_are_one_click_aside(team):
    preview = drop(team, table("faithful", "grounded", "invented"))
    assert "You will not see faithful" in FirstView(preview).text
    asked = press(preview, "The file has labels")
    asked = answer(asked, {"Which column holds a person's label?": "faithful: grounded · invented"})
    report = answer(asked, {"Which values of “faithful” mean a good answer?": ["grounded"]})
    assert "people call 6 good and 6 bad" in FirstView(report).text
    assert not Project.objects.get(slug="answers").rounds.exists()


def test_verdicts_under_the_heading_of_a_reference_are_not_at_the_desk(team):
    desk = press(drop(team, table("ground_truth", "yes", "no")), "Label them now")
    assert [each["name"] for each in desk.context["sections"]] == ["input", "actual_output"]
    assert "The desk leaves out the expected output." in desk.text


@pytest.mark.parametrize("cells", [("pass", "fail"), ("0.91", "0.17", "0.33")])
def test_a_judges_verdicts_are_stored_and_hidden(team, cells):
    preview = drop(team, table("judge_score,judge_reason", *(f"{c},WHY {c}" for c in cells)))
    assert offers_labelling(preview)
    assert "WHY" not in preview.text
    assert f">{cells[0]}<" not in preview.text
    desk = press(preview, "Label them now")
    assert "WHY" not in at_the_desk(desk)
    assert "WHY" not in desk.client.get("/p/answers/report/", follow=True).text
    for _ in range(12):
        desk = press(desk, "Save", **{"quality-band": "good"})
    project = Project.objects.get(slug="answers")
    assert project.judges.get().scores.count() == 12
    assert {*Label.objects.values_list("blind", flat=True)} == {False}  # they hold the file
    assert find_problems() == []


def test_the_file_keeps_its_own_threshold_before_there_is_any_gold(db, tmp_path):
    (file := tmp_path / "a.csv").write_text(table("judge_score", "1", "3", "5")[1])
    run("assess", file, "--label", "--pass", "judge_score=4")
    assert run("calibrate", "a", "--judge", "judge_score", "--threshold", 0.75)["threshold"]
    assert Project.objects.get().judges.get().calibrations.first().threshold == 0.75


def test_judges_of_different_criteria_are_not_measured_against_one(team):
    preview = drop(team, table("judge_facts,judge_tone", "pass,fail", "fail,pass"))
    fields = preview.context["form"].question_fields()
    said = {
        field.name: f"score:{name}" for field, name in zip(fields, ["facts", "tone"], strict=True)
    }
    desk = press(preview, "Label them now", **said)
    assert [rubric["id"] for rubric in desk.context["rubrics"]] == ["facts", "tone"]


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ({"input": "Q", "actual_output": "A", "context": ["MARK"]}, "Context"),
        ({"input": "Q", "actual_output": "A", "tools_called": [{"name": "MARK"}]}, "Tools called"),
        (
            {"turns": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "MARK"}]},
            "Conversation",
        ),
    ],
)
def test_the_desk_shows_the_evidence_of_a_file_of_one_row(team, row, shown):
    desk = at_the_desk(press(drop(team, ("one.jsonl", json.dumps(row))), "Label them now"))
    assert all(text in desk for text in ("MARK", shown, "you will need answers to more questions"))


def test_the_offer_comes_once_the_header_is_known(team):
    text = "Export of March\n\nKunde;Antwort;Kanal\nWann ist offen?;Um 11 Uhr.;mail"
    preview = press(drop(team, ("a.csv", text)), "Show the report", header_row="3")
    assert offers_labelling(preview)
    desk = press(preview, "Label them now", **{"wanted-0": "1", "wanted-1": "0"})
    assert [s["text"]["raw"] for s in desk.context["sections"]] == ["Wann ist offen?", "Um 11 Uhr."]


def test_the_offer_comes_once_the_columns_are_known(team):
    text = "Kunde,Antwort\nWann?,Um 11.\nWann?,Dort.\nWo?,Dort."
    asked = drop(team, ("a.csv", text))
    preview = press(asked, "Show the report", **{"column-0": "input", "column-1": "actual_output"})
    assert offers_labelling(preview)
    assert not Project.objects.get(slug="a").cases.exists()


@pytest.mark.parametrize(("heading", "offers"), [("judge", True), ("label", False)])
def test_cases_on_a_projects_page_can_be_read_again_with_their_verdicts(team, heading, offers):
    data = {"file": uploaded(table(heading, "pass", "fail")), "kind": "cases"}
    preview = team.pages(team.lead).post("/p/support/cases/import/", data, follow=True)
    again = press(preview, "The file has labels or a judge")
    assert (again.context["upload"]["kind"], offers_labelling(again)) == ("table", offers)


def test_questions_alone_are_refused_and_store_nothing(team):
    preview = press(drop(team, ("q.csv", "question\nIs it open?")), "Label them now")
    assert "has no answers to label" in preview.text
    assert not Project.objects.get(slug="q").cases.exists()


def test_a_table_over_the_limit_is_read_as_cases(team, monkeypatch):
    monkeypatch.setattr(loading, "MOST_ROWS", 5)
    at_the_desk(press(drop(team, NO_LABELS), "Label them now"))


def test_traces_lead_to_the_desk_once(team):
    file = TRACES / "other-calls.jsonl"
    for _ in range(2):
        preview = drop(team, file)
        menus = preview.context["form"].question_fields()
        said = {menu.name: "0" for menu in menus if not menu.value()}
        at_the_desk(press(preview, "Label them now", **said))
    assert Project.objects.exclude(slug="support").get().rounds.count() == 1


def test_a_labelled_copy_gets_a_report_and_does_not_wait_behind_the_round(team):
    press(drop(team, table("topic", "a")), "Label them now")
    report = answer(drop(team, table("label", "pass", "fail")), {})
    assert "people call 6 good and 6 bad" in FirstView(report).text


def test_a_corrected_file_keeps_each_split_and_the_labels(team):
    name, text = table("topic", "a")
    desk = press(drop(team, (name, text)), "Label them now")
    press(desk, "Save", **{"quality-band": "good"})
    project = Project.objects.get(slug="answers")
    before = dict(project.cases.values_list("group", "split"))
    preview = drop(team, ("answers (1).csv", text.replace("Reply 3", "Reply three")))
    at_the_desk(press(preview, "Label them now", version="replace"))
    assert dict(project.cases.values_list("group", "split")) == before
    assert (Label.objects.count(), find_problems()) == (1, [])


@pytest.mark.django_db
class TestTheCommand:
    def test_in_a_script_it_offers_both_ways_and_stores_nothing(self):
        refused = attempt("assess", NO_LABELS)
        assert (refused.exit_code, Project.objects.count()) == (1, 0)
        assert f"Label them now:\n  goldsmith assess {NO_LABELS} --label\n" in refused.output
        assert "--map HEADING=label" in refused.output
        assert "topic" not in refused.output

    def test_on_a_terminal_enter_takes_the_offer(self, monkeypatch):
        monkeypatch.setattr(command_labelling.reading, "is_a_terminal", lambda: True)
        assert attempt("assess", NO_LABELS, typed="n\n").exit_code == 1
        assert "goldsmith serve" in attempt("assess", NO_LABELS, typed="\n").stdout

    def test_it_names_the_desk_and_running_it_again_adds_nothing(self):
        first, again = (run("assess", NO_LABELS, "--label") for _ in range(2))
        assert (first["added"], again["added"], again["cases"]) == (8, 0, 8)
        assert first["next"] == again["next"] == run("status", "no-labels")["next"]
        assert first["next"]["url"] == "/p/no-labels/desk/"
        assert Project.objects.get().rounds.count() == 1

    def test_it_says_how_to_join_a_project_that_has_no_member(self, team):
        team.lead.user.set_password("seven quiet lanterns")
        team.lead.user.save()
        assert "member add no-labels" in attempt("assess", NO_LABELS, "--label").stdout
        assert not Member.objects.filter(project__slug="no-labels").exists()

    def test_answers_and_a_judges_verdicts_may_be_two_files(self, tmp_path):
        (tmp_path / "a.csv").write_text("id,question,answer\n1,Q,A\n2,R,B")
        (tmp_path / "b.csv").write_text("id,judge\n1,pass\n2,fail")
        files = [tmp_path / "a.csv", tmp_path / "b.csv"]
        assert "Label them now" in attempt("assess", *files).output
        assert run("assess", *files, "--label")["cases"] == 2
        assert Project.objects.get().judges.get().scores.count() == 2

    def test_it_does_not_drop_labels(self):
        refused = attempt("assess", INPUTS / "two-criteria.csv", "--label")
        assert (refused.exit_code, Project.objects.count()) == (1, 0)
        assert "has people's labels in human_facts" in refused.output
