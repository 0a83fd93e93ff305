"""The one button that scores the held-out cases and checks."""

import re

import pytest

from metrics.calibration.calibrations import current_calibration, threshold_of
from metrics.calibration.held_out.verifying import finish_verifications
from metrics.calibration.models import Check, Verification
from metrics.runs.runs import cancel_run, resume_run
from tests.endpoint import Endpoint
from tests.judging import geval, policy_on, work
from tests.metrics.calibration.scored import calibrated, label, scored, scored_gold, sound

LIMITS = {"action": "limits", "false_pass_cost": 5, "max_false_pass": 60, "max_false_fail": 70}


def form(pages, judge="recorded"):
    shown = pages.get(f"/p/support/report/{judge}/").text
    return shown, {"action": "verify", "terms": re.search(r'name="terms" value="(\w+)"', shown)[1]}


def send(pages, values, judge="recorded"):
    return pages.post(f"/p/support/report/{judge}/", values, follow=True).text


@pytest.fixture
def unrun(team, transactional_db):
    """A judge that has yet to see the held-out cases, and limits that they are enough for."""
    for band in ("good", "bad"):
        cases = [
            team.add_case(split="held-out", input=f"Q{n}{band}", actual_output=band.upper())
            for n in range(7)
        ]
        label(team, dict.fromkeys(cases, (band, band)))
    with Endpoint(lambda prompt: 9 if "GOOD" in prompt else 1) as endpoint:
        policy_on(endpoint)
        judge, pages = geval(team), team.pages(team.lead)
        send(pages, LIMITS, "helper")
        yield judge, pages


def test_it_says_the_cost_then_scores_and_checks_with_the_terms_of_the_click(team, unrun):
    judge, pages = unrun
    shown, values = form(pages, "helper")
    assert "It first scores 14 held-out answers. It takes 14 calls" in shown
    assert "The check follows when it is done." in send(pages, values, "helper")
    send(pages, LIMITS | {"max_false_pass": 1}, "helper")
    send(pages, {"action": "save", "threshold": 0.05}, "helper")
    work(team.project.runs.get())
    finish_verifications(), finish_verifications()
    check = Check.objects.get()
    assert (check.limits.rates, check.chose_threshold, check.actor) == (
        (0.6, 0.7),
        True,
        team.lead.user,
    )
    assert current_calibration(judge).held_out == check
    assert "Verified for limits of 60%" in pages.get("/p/support/report/helper/").text


def test_a_run_that_ends_early_spends_no_check_even_if_it_is_resumed(team, unrun):
    _, pages = unrun
    send(pages, form(pages, "helper")[1], "helper")
    run = cancel_run(team.project.runs.get())
    finish_verifications()
    work(resume_run(run))
    finish_verifications()
    assert (Check.objects.count(), Verification.objects.count()) == (0, 0)


def test_it_asks_first_where_no_outcome_could_verify_and_keeps_the_threshold(team):
    sound(team, 12)
    pages = team.pages(team.lead)
    shown, values = form(pages)
    assert "no outcome of check 1 could verify the judge" in shown
    assert "Tick the box" in send(pages, values)
    assert not Check.objects.exists()
    for _ in range(2):
        shown = send(pages, values | {"sure": "on"})
    assert (
        "passed 0 of 12 bad answers and failed 0 of 12 good ones, so it passes at most 28" in shown
    )
    assert (Check.objects.count(), threshold_of(scored_gold(team).judge)) == (1, 0.6)


@pytest.mark.parametrize("change", [{"threshold": 0.7}, {"max_false_pass": 0.2}])
def test_a_page_that_is_out_of_date_spends_no_check(team, change):
    sound(team)
    pages = team.pages(team.lead)
    _, values = form(pages)
    calibrated(team, **change)
    assert "Nothing was spent" in send(pages, values)
    assert not Check.objects.exists()


def test_a_better_threshold_is_offered_and_never_applied_unasked(team):
    scored(team, good=[0.9] * 12, bad=[0.7] * 12)
    pages, judge = team.pages(team.lead), scored_gold(team).judge
    shown = pages.get("/p/support/report/recorded/").text
    assert "At threshold 0.6 it passes 12 of 12 bad answers" in shown
    assert "Threshold 0.8 would do better: there it passes 0 of 12 bad answers" in shown
    assert threshold_of(judge) == 0.6
    assert "would do better" not in send(pages, {"action": "best"})
    assert threshold_of(judge) == 0.8
