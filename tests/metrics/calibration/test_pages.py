import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.projects import create_project
from labeling.models.labels import Exposure
from metrics.calibration.limits import limits_for
from metrics.calibration.models import Check
from metrics.stats.thresholds import Limits
from tests.judging import judge_with
from tests.metrics.calibration.scored import calibrated, label, scored, sound
from tests.team import Team

AGREEMENT, INDEX = "/p/support/agreement/", "/p/support/report/"
JUDGE = f"{INDEX}recorded/"
PAGES = [AGREEMENT, INDEX, JUDGE, f"{JUDGE}?more=groups", f"{JUDGE}?more=figures"]
LIMITS = {"action": "limits", "false_pass_cost": 2, "max_false_pass": 20, "max_false_fail": 35}


def text(response):
    assert response.status_code == 200
    return response.text


@pytest.mark.parametrize("path", [AGREEMENT, INDEX, f"{INDEX}-/unseal/"])
def test_the_tabs_work_in_an_empty_project(team, path):
    pages = team.pages(team.lead)
    assert "<h1>" in text(pages.get(path, follow=True))
    create_project("bare", actor=team.lead.user)
    assert "<h1>" in text(pages.get(path.replace("support", "bare")))


@pytest.mark.parametrize("gold", [[], ["good"], ["bad"]])
def test_every_page_works_with_next_to_nothing(team, gold):
    case = team.add_case()
    judge_with(team, {case: 0.5})
    if gold:
        label(team, {case: gold * 2})
    calibrated(team, threshold=0.5, check=True)
    pages = team.pages(team.lead)
    for path in PAGES:
        assert not re.search(r"\b(nan|None%)", text(pages.get(path, follow=True)))


def test_a_reviewer_finds_none_of_these_pages(team):
    scored(team, good=[0.9], bad=[0.9])
    pages = team.pages(team.first)
    assert {pages.get(path).status_code for path in PAGES} == {404}


def test_queries_do_not_grow_with_rows_and_another_project_does_not_show(team):
    def visit():
        with CaptureQueriesContext(connection) as queries:
            shown = "".join(text(pages.get(path, follow=True)) for path in PAGES if path != INDEX)
        return len(queries), shown

    pages = team.pages(team.lead)
    scored(team, good=[0.9], bad=[0.95, 0.1], slices={"language": "en"})
    calibrated(team, threshold=0.5)
    few, _ = visit()
    for language in ("de", "fr", "es"):
        scored(team, good=[0.2] * 2, bad=[0.95] * 2, slices={"language": language})
        judge_with(team, {team.project.cases.first(): 0.5}, name=language)
    judge_with(team, {team.project.cases.first(): 0.5}, name="last")
    calibrated(team, threshold=0.5)
    other = Team("other")
    judge_with(other, {other.add_case(slices={"foreign": "x"}): (0.9, "foreign")}, name="foreign")
    many, shown = visit()
    assert many <= few
    assert "foreign" not in shown


def test_the_report_exposes_its_reader_to_the_errors_shown_and_no_others(team):
    cases = scored(team, good=[0.9] * 11, bad=[0.9] * 12)
    shown = text(team.pages(team.lead).get(JUDGE))
    assert "no better than a coin" in shown
    assert cases[11].content["input"] in shown
    assert sorted(Exposure.objects.values_list("case", flat=True)) == [c.pk for c in cases[11:21]]


def test_several_judges_open_on_one_table(team):
    cases = scored(team, good=[0.9], bad=[0.1, 0.7])
    judge_with(team, dict.fromkeys(cases, 0.0), name="strict")
    shown = text(team.pages(team.lead).get(INDEX))
    assert re.findall(r">(\d of \d)<", shown) == ["0 of 2", "1 of 1", "1 of 2", "0 of 1"]


def test_the_chart_has_no_inline_style_or_script_and_users_text_stays_text(team):
    attack = '<img src=x onerror="alert(1)">'
    (case,) = scored(team, bad=[None], slices={attack: attack}, input="Q", actual_output=attack)
    judge_with(team, {case: (0.9, attack)})
    scored(team, good=[0.9], batch=attack)
    pages = team.pages(team.lead)
    shown = "".join(text(pages.get(path, follow=True)) for path in PAGES)
    assert "<circle" in shown
    assert not re.search(r"<style|style=|<script>|<img src=x", shown)


@pytest.mark.parametrize("threshold", ["nan", "7", "1e999", ""])
def test_an_unusable_threshold_in_the_address_shows_the_usual_one(team, threshold):
    scored(team, good=[0.9], bad=[0.1])
    assert "At threshold 0.6 " in text(team.pages(team.lead).get(JUDGE, {"threshold": threshold}))


def test_the_form_saves_the_teams_limits_and_spends_no_check(team):
    sound(team, 2)
    shown = text(team.pages(team.lead).post(JUDGE, LIMITS, follow=True))
    assert ("At threshold 0.6" in shown, "your limit is 35%" in shown) == (True, True)
    assert limits_for(team.rubric) == Limits(2, 0.2, 0.35)
    assert not Check.objects.exists()


def test_a_refused_form_keeps_what_was_typed(team):
    sound(team, 2)
    shown = text(team.pages(team.lead).post(JUDGE, LIMITS | {"false_pass_cost": 0}))
    assert "must be above 0" in shown
    assert 'value="35"' in shown


def test_unsealing_takes_a_tick(team):
    sound(team, 2)
    pages = team.pages(team.lead)
    assert "cannot be undone" in text(pages.post(f"{INDEX}-/unseal/"))
    assert team.project.cases.filter(split="held-out").count() == 4
    pages.post(f"{INDEX}-/unseal/", {"confirm": "on"})
    assert not team.project.cases.filter(split="held-out").exists()


def test_the_page_opens_a_fresh_review(team):
    scored(team, good=[0.9], bad=[0.9])
    team.pages(team.lead).post(JUDGE, {"action": "review", "cases": 5, "reviewers": 2})
    round = team.project.rounds.get()
    assert (round.chosen, round.selections[0]["cases"]) == ("score", 2)


def test_an_erased_case_still_counts_and_the_pages_say_so(team):
    wrong = scored(team, good=[0.9], bad=[0.9])[1]
    team.project.cases.filter(pk=wrong.pk).update(content={}, erased_at=timezone.now())
    pages = team.pages(team.lead)
    shown = "".join(text(pages.get(path, follow=True)) for path in PAGES)
    assert "it passes 1 of 1 bad answer" in shown
    assert "1 case had the content erased" in shown
