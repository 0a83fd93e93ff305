"""One person's label as gold, and a second opinion on it."""

import pytest

from adjudication.gold import Gold, gold_for
from adjudication.settling import Settled, settle_by_majority, settle_single
from exchange.exporting.gold import export_gold
from exchange.exporting.labels import export_labels
from exchange.importing.withdrawal import withdraw
from goldsmith_core.errors import Refused
from labeling import invariants
from labeling.review.assignment import next_assignment
from labeling.review.exposure import expose
from labeling.rounds.adjusting import set_state
from labeling.rounds.selection import Selection
from metrics.report.reviewers.agreement import agreement_report
from tests.commands import attempt, run
from tests.judging import judge_with
from tests.labeling.test_label_import import load

SECOND_OPINION = Selection(second_opinion=True)


@pytest.fixture(autouse=True)
def stored_state_is_right(team):
    yield
    assert list(invariants.problems()) == []


def singles(team, *bands):
    cases = team.add_cases(len(bands))
    load(team, *(f"{case.key},ana,{band}" for case, band in zip(cases, bands, strict=True)))
    settle_single(team.rubric, None)
    return cases


def test_a_lone_imported_label_is_gold_only_once_a_lead_settles_for_it(team):
    one, other, _ = team.add_cases(3)
    load(team, "c1,ana,good", "c2,ana,bad")
    assert gold_for(team.rubric) == {}
    assert settle_single(team.rubric, None, [one.pk]) == Settled(1, 0)
    assert gold_for(team.rubric) == {one.pk: Gold(True, 2, "single")}
    assert run("settle", "support", "--rubric", "helpful", "--single")["settled"] == 1
    assert gold_for(team.rubric)[other.pk] == Gold(False, 0, "single")
    assert settle_single(team.rubric, None).settled == 0
    assert attempt("settle", "support", "--rubric", "helpful").exit_code == 2


def test_neither_a_label_from_the_desk_nor_a_case_in_a_round_is_settled(team):
    set_state(team.labelled("good").round, "closed", None)
    team.add_case()
    load(team, "c2,ana,good")
    team.open_round()
    assert settle_single(team.rubric, None).settled == 0
    set_state(team.project.rounds.last(), "closed", None)
    assert settle_single(team.rubric, None).settled == 1
    assert not team.review(team.project.cases.get(key="c1")).complete


def test_a_second_label_makes_ordinary_gold_or_a_dispute(team):
    agreed, _ = singles(team, "good", "good")
    load(team, "c1,ben,good", "c2,ben,bad")
    assert gold_for(team.rubric) == {agreed.pk: Gold(True, 2, "unanimous")}


def test_a_withdrawn_import_leaves_no_other_label_as_gold(team):
    singles(team, "good")
    load(team, "c1,ben,bad")
    withdraw(team.project, team.project.label_imports.first().pk, "Wrong file.", None)
    assert gold_for(team.rubric) == {}


def test_reports_and_exports_mark_single_gold_and_agreement_says_why_it_is_undefined(team):
    cases = singles(team, "good", "bad", "good")
    judge_with(team, dict(zip(cases, [0.9, 0.1, 0.7], strict=True)))
    report = run("agreement", "support", "--rubric", "helpful", "--judge", "recorded")
    assert report["humans"]["percent"] == {"value": None, "why": "No case has two labels yet."}
    assert (report["disclosed"]["single"], report["judge"]["auc"]["value"]) == (3, 1)
    assert "3 cases got gold from one person's label alone, marked single." in report["notes"]
    assert {row["single"] for row in export_labels(team.rubric).rows} == {"yes"}
    goldens = export_gold(team.rubric).rows
    assert {row["additional_metadata"]["gold"]["settled"] for row in goldens} == {"single"}


def test_a_majority_is_settled_afresh_only_on_the_named_cases_whose_labels_changed(team):
    cases = team.add_cases(3)
    rows = ("ana,good", "ben,good", "cy,bad")
    load(team, *(f"{case.key},{row}" for case in cases for row in rows))
    settle_by_majority(team.rubric, None)
    load(team, "c1,ben,bad", "c2,ben,bad")
    assert settle_by_majority(team.rubric, None, [cases[0].pk, cases[2].pk]) == Settled(1, 0)
    assert [gold.acceptable for gold in gold_for(team.rubric).values()] == [False, True, True]


def test_a_second_opinion_asks_someone_else_for_one_blind_label_on_a_sample(team):
    cases = team.add_cases(6)
    load(team, *(f"{case.key},first@support.example,good" for case in cases[:5]))
    settle_single(team.rubric, None)
    expose(team.lead.user, team.rubric, [case.pk for case in cases])
    terms = ("--rubric", "helpful", "--second-opinion", "--sample", 3)
    assert run("round", "open", "support", *terms)["cases"] == 3
    assert (next_assignment(team.first), next_assignment(team.lead)) == (None, None)
    team.label(team.second, "good")
    team.label(team.second, "bad")
    set_state(team.project.rounds.get(), "closed", None)
    settled = sorted(gold.settled for gold in gold_for(team.rubric).values())
    assert settled == ["single", "single", "single", "unanimous"]
    assert agreement_report(team.rubric)["humans"]["verdict"]["percent"].value == 0.5


def test_a_second_opinion_that_nobody_could_give_takes_no_gold_away(team):
    with pytest.raises(Refused, match="No case that matches has a verdict from a single label"):
        team.open_round(selection=SECOND_OPINION)
    [case] = singles(team, "good")
    for member in (team.lead, team.first, team.second, team.third):
        expose(member.user, team.rubric, [case.pk])
    with pytest.raises(Refused, match="Invite a reviewer first"):
        team.open_round(selection=SECOND_OPINION)


def test_someone_alone_is_led_from_a_second_opinion_to_the_team_page(team):
    team.add_case()
    load(team, "c1,ana,good")
    pages = team.pages(team.lead)
    pages.post("/p/support/disputes/settle/helpful/", {"single": "true"})
    team.project.members.exclude(pk=team.lead.pk).update(active=False)
    pages.get("/p/support/disputes/?show=single")  # shows the lead that label
    page = pages.get("/p/support/rounds/new/?second_opinion=1").text
    assert 'href="/p/support/team/">Invite a reviewer' in page
    assert "Ask for a second opinion" not in page


def test_the_pages_and_the_api_settle_and_offer_a_second_opinion(team):
    team.add_cases(2)
    load(team, "c1,ana,good")
    pages, api = team.pages(team.lead), team.api(team.lead)
    assert "1 case has one imported label" in pages.get("/p/support/disputes/").text
    done = pages.post("/p/support/disputes/settle/helpful/", {"single": "true"}, follow=True)
    assert "as final on 1 case." in done.text
    assert "second_opinion=1" in pages.get("/p/support/disputes/?show=single").text
    form = pages.get("/p/support/rounds/new/?second_opinion=1").context["form"]
    assert list(form.fields) == ["sample"]
    load(team, "c2,ana,bad")
    answer = api.post("/api/v1/projects/support/rubrics/helpful/settle/", {"how": "single"})
    assert answer.json() == {"settled": 1, "open": 0}
    terms = {"rubrics": ["helpful"], "second_opinion": True}
    assert api.post("/api/v1/projects/support/rounds/", terms).json()["cases"] == 2
