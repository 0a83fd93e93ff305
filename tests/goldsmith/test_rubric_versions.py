"""A rubric's version is explicit on every page, count and file."""

import csv
import json

import pytest

from adjudication import rulings
from adjudication.causes import causes_under
from adjudication.gold import gold_for
from goldsmith.erasure.cases import erase_case
from goldsmith.invariants import find_problems
from goldsmith_core.errors import Refused
from labeling.models.labels import Label
from labeling.review.assignment import next_assignment
from labeling.review.labels import LabelChoice, save_labels
from labeling.rounds import adjusting
from labeling.rounds.capacity import remove_member
from metrics.report.fresh_review import send_to_fresh_review
from tests import commands
from tests.metrics.calibration.scored import label, scored, scored_gold
from tests.team import RUBRIC

REWORDED = RUBRIC.replace("Wrong.", "Plainly wrong.")
API = "/api/v1/projects/support/"


def with_example(case):
    return f"{REWORDED}examples:\n  - {{case: {case.key}, band: good, why: It is enough.}}\n"


@pytest.fixture
def ruled(team):
    review = team.labelled("weak", "good")
    rulings.rule(review, team.lead.user, band="good", cause="rubric", reason="It is enough.")
    return review


def test_files_hold_boundary_examples_and_mark_them(team, ruled, tmp_path):
    other = team.labelled("good", "good").case
    team.add_rubric(with_example(ruled.case), wording_only=True)
    for kind, column in [("labels", "example"), ("rulings", "example"), ("gold", "gold.example")]:
        commands.run("export", kind, "support", "--out", file := tmp_path / f"{kind}.csv")
        rows = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
        marks = {row.get("case") or row["id"]: row[column] for row in rows}
        assert (marks[ruled.case.key], marks.get(other.key, "no")) == ("yes", "no"), kind
        if kind != "gold":
            assert (
                commands.run("import", kind, "support", file, "--rubric", "helpful")["added"] == 0
            )
    commands.run("export", "gold", "support", "--out", file := tmp_path / "gold.json")
    marks = [
        each["additional_metadata"]["gold"].get("example") for each in json.loads(file.read_text())
    ]
    assert marks == [True, None]
    assert commands.run("agreement", "support", "--rubric", "helpful")["cases"] == 1


def test_after_a_new_version_every_page_offers_the_one_that_has_the_labels(team, ruled, tmp_path):
    own = ruled.round.assignments.get(user=team.first.user)
    save_labels(team.first, own, [LabelChoice("helpful", "best", "On second thoughts.")])
    team.add_rubric(REWORDED)
    pages = team.pages(team.lead)
    cases = pages.get("/p/support/cases/").text
    assert "State under helpful, version 2" in cases
    assert '<option value="helpful@1">' in cases
    assert ruled.case.key in pages.get("/p/support/cases/?rubric=helpful@1&state=gold").text
    assert f"/disputes/{ruled.pk}/" in pages.get(f"/p/support/cases/{ruled.case_id}/").text
    assert "Amended from <strong>weak" in pages.get(f"/p/support/disputes/{ruled.pk}/").text
    assert "rubric=helpful@1&amp;format=json" in pages.get("/p/support/releases/").text
    assert '<option value="helpful@1" selected>' in pages.get("/p/support/cases/export/").text
    empty = commands.run("export", "labels", "support", "--out", tmp_path / "labels.csv")
    assert empty["rows"] == 0
    assert "This file is for helpful@2. There are also labels under helpful@1" in empty["withheld"]


def test_home_cases_disputes_and_agreement_give_one_count(team):
    team.labelled("weak", "good")
    team.rubric = team.add_rubric(REWORDED)
    example, erased, *_ = cases = team.add_cases(5)
    label(team, dict.fromkeys(cases, ("weak", "good")))
    team.add_rubric(with_example(example), wording_only=True)
    erase_case(team.project, erased.key, "Asked.", None)
    pages, api = team.pages(team.lead), team.api(team.lead)
    for path in ("", "disputes/"):
        assert (
            "4 disputes (3 under helpful@3, 1 under helpful@1)"
            in pages.get(f"/p/support/{path}").text
        )
    assert len(api.get(f"{API}disputes/").json()["results"]) == 4
    for rubric, count in [("helpful@3", 3), ("helpful@1", 1)]:
        asked = {"rubric": rubric}
        assert api.get(f"{API}agreement/", asked).json()["disputes_open"] == count
        assert (
            len(api.get(f"{API}cases/", asked | {"state": "disputed"}).json()["results"]) == count
        )
    states = [row["state"] for row in api.get(f"{API}cases/").json()["results"]]
    assert states == ["unlabelled", "example", "erased", *["disputed"] * 3]


def test_an_example_exposes_only_those_who_were_shown_it(team):
    case = team.add_case()
    first_round = team.open_round(reviewers=3)
    adjusting.set_state(first_round, "paused", None)
    second = team.add_rubric(with_example(case))
    team.open_round(second, cases=[team.add_case().pk])
    team.label(team.first, "good")
    adjusting.set_state(first_round, "open", None)
    labels = [team.label(m, "good").labels.get() for m in (team.first, team.second, team.lead)]
    assert [(each.review.case, each.blind) for each in labels] == [
        (case, False),
        (case, True),
        (case, False),
    ]


def test_the_desk_says_when_the_version_changes_and_a_rewording_reaches_open_rounds(team):
    team.add_cases(4)
    team.open_round()
    pages = team.pages(team.first)
    team.label(team.first, "good")
    assert "your last case was under" not in pages.get("/p/support/desk/", follow=True).text
    held = next_assignment(team.second)
    team.add_rubric(REWORDED, wording_only=True)
    desk = pages.get("/p/support/desk/", follow=True).text
    assert "Plainly wrong." in desk
    assert "under version 2 of the rubric, and your last case was under version 1" in desk
    sent = {"rubric": "helpful@1", "band": "good"}
    assert (
        team.api(team.second).post(f"/api/v1/assignments/{held.key}/labels/", sent).status_code
        == 201
    )
    team.label(team.first, "good")
    assert "your last case was under" not in pages.get("/p/support/desk/", follow=True).text
    assert find_problems() == []


def test_a_team_that_is_too_small_is_refused_before_any_case_loses_its_gold(team):
    review = team.labelled("good", "good")
    with pytest.raises(Refused, match="Nothing was changed: a team of 4 members"):
        adjusting.raise_reviewers(review.round, 5, None)
    scored(team, good=[0.9], bad=[0.9])
    for member in (team.first, team.second, team.third):
        remove_member(member, None)
    with pytest.raises(Refused, match="a team of 1 member cannot give these cases 2 labels"):
        send_to_fresh_review(scored_gold(team), 0.5, None)
    assert (len(scored_gold(team).gold_set.gold), team.project.rounds.count()) == (3, 1)


def versions_labelled():
    return [label.rubric.version for label in Label.objects.order_by("pk")]


def test_a_label_is_stored_under_the_wording_on_the_screen(team):
    team.add_cases(2)
    team.open_round()
    pages = team.pages(team.first)
    opened = pages.get("/p/support/desk/", follow=True)
    assert 'name="helpful-version" value="1"' in opened.text
    team.add_rubric(REWORDED, wording_only=True)
    address = opened.request["PATH_INFO"]
    pages.get(address)  # in another tab
    after = pages.post(address, {"helpful-version": 1, "helpful-band": "good"}, follow=True)
    assert versions_labelled() == [1]
    assert "Read the rubric again" in after.text
    assert "you labelled it under version 1" in pages.get(address).text


@pytest.mark.parametrize(
    ("named", "fetches_again", "stored"),
    [("helpful", False, 1), ("helpful", True, 2), ("helpful@1", True, 1), ("helpful@2", True, 2)],
)
def test_the_api_stores_a_label_under_the_wording_that_it_gave(team, named, fetches_again, stored):
    team.add_case()
    team.open_round()
    api = team.api(team.first)
    given = api.post(f"{API}next/").json()
    team.add_rubric(REWORDED, wording_only=True)
    if fetches_again:
        api.post(f"{API}next/")
    api.post(f"/api/v1/assignments/{given['id']}/labels/", {"rubric": named, "band": "good"})
    assert versions_labelled() == [stored]


def open_from_the_page(team, address):
    assert team.pages(team.lead).post(address, {"sample": 30}).status_code == 302


def test_single_labels_of_an_earlier_version_can_get_a_second_opinion(team):
    case = team.add_case()
    team.open_round(overlap=0)
    team.label(team.first, "good")
    team.add_rubric(REWORDED)
    refused = commands.attempt(
        "round", "open", "support", "--rubric", "helpful", "--second-opinion"
    )
    assert "some under helpful@1" in refused.stderr
    link = "/p/support/rounds/new/?second_opinion=1&amp;rubric=helpful%401"
    assert link in team.pages(team.lead).get("/p/support/disputes/?show=single").text
    open_from_the_page(team, "/p/support/rounds/new/?second_opinion=1")
    team.label(team.second, "good")
    assert gold_for(team.rubric)[case.pk].settled == "unanimous"


def save_late(team, **terms):
    """The case of a label that is saved just after its round, of three cases, has closed."""
    team.add_cases(3)
    round = team.open_round(**terms)
    held = next_assignment(team.first)
    adjusting.set_state(round, "closed", None)
    choice = {"rubric": "helpful", "band": "good"}
    team.api(team.first).post(f"/api/v1/assignments/{held.key}/labels/", choice)
    return held.case


def test_a_late_label_under_an_earlier_version_can_be_completed_on_its_own(team):
    case = save_late(team)
    team.add_rubric(REWORDED)
    assert "A second opinion" in team.pages(team.lead).get("/p/support/rounds/1/").text
    open_from_the_page(team, "/p/support/rounds/new/?second_opinion=1&rubric=helpful@1")
    team.label_all(team.second, "good")
    assert {pk: g.settled for pk, g in gold_for(team.rubric).items()} == {case.pk: "unanimous"}
    assert not list(find_problems())


def test_a_late_label_in_a_round_with_one_reviewer_is_gold_like_the_others(team):
    case = save_late(team, overlap=0)
    assert {pk: g.settled for pk, g in gold_for(team.rubric).items()} == {case.pk: "single"}
    assert not list(find_problems())


def test_after_a_change_of_wording_a_case_has_one_rubric_name(team, ruled):
    team.add_rubric(REWORDED, wording_only=True)
    api = team.api(team.lead)
    rulings.reopen(ruled, None, reason="Again.")
    rulings.rule(ruled, None, band="good", cause="rubric", reason="So.")
    names = [
        api.get(f"{API}disputes/?show=ruled").json()["results"][0]["rubric"],
        api.get(f"{API}cases/{ruled.case_id}/").json()["rubrics"][0]["rubric"],
        causes_under(team.project, "helpful")["by_version"][0]["name"],
        team.project.events.filter(action="ruled").last().detail.split()[-1],
    ]
    assert names == ["helpful@2"] * 4


def test_each_version_downloads_under_its_own_name(team):
    scored(team, good=[0.9])
    team.add_rubric(REWORDED)
    asked = ["cases", "gold&rubric=helpful@1", "gold&rubric=helpful", "scores"]
    api = team.api(team.lead)
    assert [api.get(f"{API}exports/?format=csv&kind={each}").filename for each in asked] == [
        "support-cases.csv",
        "support-gold-helpful@1.csv",
        "support-gold-helpful@2.csv",
        "support-scores-recorded@1.csv",
    ]


def test_cases_lists_as_many_with_gold_as_the_export_holds(team, tmp_path):
    kept, erased = (team.labelled("good", "good").case for _ in range(2))
    erase_case(team.project, erased.key, "Asked for.", None)
    commands.run("export", "gold", "support", "--out", file := tmp_path / "gold.json")
    assert len(json.loads(file.read_text())) == 1
    for state, case in [("gold", kept), ("erased", erased)]:
        found = team.api(team.lead).get(f"{API}cases/?state={state}").json()["results"]
        assert [(row["id"], row["state"]) for row in found] == [(case.pk, state)]
