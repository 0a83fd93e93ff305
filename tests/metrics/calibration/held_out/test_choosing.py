"""A check that chooses the threshold."""

import json

import pytest

from adjudication.settling import settle_single
from goldens.release_folder.archive import unpacked
from goldens.releases.making import make_release
from metrics.calibration import invariants
from metrics.calibration.held_out.verifying import terms_of
from metrics.calibration.models import Check
from tests.judging import judge_with
from tests.metrics.calibration.scored import calibrated, label, scored, scored_gold

PAGE = "/p/support/report/recorded/"


@pytest.fixture(autouse=True)
def stored_checks_are_right(team):
    yield
    assert list(invariants.problems()) == []


def held_out(team, bad):
    """Thresholds over 0.6 and up to 0.8 make no error. The rubric's pass line is 0.6."""
    return scored(team, good=[0.8] * 20, bad=[0.6] * bad, split="held-out")


def test_it_needs_no_gold_on_tune_and_states_the_limits_and_the_counts(team):
    held_out(team, 40)
    before = calibrated(team)
    assert (before["threshold"], before["threshold_from"]) == (0.6, "rubric")
    assert before["outlook"]["chance_to_pass"] is None
    assert "if it passes none of 40 independent bad answers" in before["outlook"]["forecast"]
    pages = team.pages(team.lead)
    values = {"action": "verify", "terms": terms_of(scored_gold(team))}
    page = pages.post(PAGE, values, follow=True).text
    report = calibrated(team)
    assert (report["verified"], report["threshold"], report["threshold_from"]) == (
        True,
        0.7,
        "check",
    )
    assert report["held_out"]["false_pass_rate"] == {"value": 0, "low": 0, "high": 0.1, "n": 40}
    assert (
        "passed 0 of 40 bad answers and failed 0 of 20 good ones, so it passes at most 10" in page
    )
    assert make_release(scored_gold(team).judge, None).contract["threshold"] == 0.7


def test_the_limits_are_part_of_it_and_the_cost_is_not(team):
    held_out(team, 80)
    calibrated(team, check=True)
    for same in ({"false_pass_cost": 50}, {"max_false_pass": 0.2}, {"threshold": 0.7}):
        report = calibrated(team, check=True, **same)
        assert (report["verified"], report["threshold"], Check.objects.count()) == (True, 0.7, 1)
    # Its counts would bound the rate at 5%, but it chose the threshold by them.
    assert calibrated(team, max_false_pass=0.06)["state"] == "unchecked"
    tighter = calibrated(team, max_false_pass=0.06, check=True)
    assert (tighter["verified"], tighter["check"]["number"]) == (True, 2)


def test_one_that_misses_states_a_bound_and_leaves_the_threshold_as_it_was(team):
    scored(team, good=[0.8], bad=[0.6])
    held_out(team, 16)
    report = calibrated(team, check=True)
    assert (report["verified"], report["threshold"], report["check"]["threshold"]) == (
        False,
        0.7,
        0.8,
    )
    assert report["held_out"]["false_pass_bound"] == pytest.approx(1 - 0.02 ** (1 / 16))
    assert "The threshold in use stays 0.7." in report["verdict"]
    assert calibrated(team, check=True, false_pass_cost=1)["check"]["number"] == 1
    # The gate must not expect, at 0.7, the pass rate that the check saw at 0.8.
    files = unpacked(make_release(scored_gold(team).judge, None).archive)
    assert json.loads(files["judge.json"])["held_out"] == {"passed": 0, "of": 0}
    covered = calibrated(team, max_false_pass=0.25)
    assert (covered["verified"], covered["threshold"], Check.objects.count()) == (True, 0.8, 1)


def test_limits_moved_after_a_fixed_check_need_bounds_that_hold_together(team):
    held_out(team, 20)
    missed = calibrated(team, threshold=0.7, check=True)
    assert missed["held_out"]["false_pass_bound"] == pytest.approx(0.1684, abs=1e-4)
    # At 0.8 and 0.2 of the level, the bounds are 17.8% and 23.3%.
    fitted = calibrated(team, threshold=0.7, check=True, max_false_pass=0.17)
    assert (fitted["state"], fitted["check"]["number"]) == ("over-limits", 1)
    assert "set after the result was known" in fitted["verdict"]
    assert "passes at most 18 of 100 bad answers" in fitted["verdict"]
    assert calibrated(team, threshold=0.7, max_false_pass=0.18)["verified"]
    # The test of its own limits has used the level, so a missed check proves none tighter.
    assert not calibrated(team, threshold=0.7, max_false_pass=0.18, max_false_fail=0.25)["verified"]


def test_a_fixed_check_that_met_its_limits_covers_tighter_ones_only_together(team):
    held_out(team, 40)
    assert calibrated(team, threshold=0.7, check=True)["verified"]
    assert calibrated(team, threshold=0.7, max_false_fail=0.24)["verified"]
    assert not calibrated(team, threshold=0.7, max_false_fail=0.17)["verified"]


def test_a_miss_at_a_fixed_threshold_stays_on_record_until_a_check_chooses(team):
    held_out(team, 45)
    assert not calibrated(team, threshold=0.6, check=True)["verified"]
    kept = calibrated(team)
    assert (kept["check"]["number"], kept["outlook"]["forecast"] != "") == (1, True)
    chosen = calibrated(team, check=True)
    assert (chosen["verified"], chosen["check"]["number"]) == (True, 2)


def test_it_says_how_many_passed_answers_are_bad_apart_from_the_verdict_and_on_the_card(team):
    scored(team, good=[0.8] * 92, bad=[0.2] * 7 + [0.9], split="held-out")
    report = calibrated(team, threshold=0.5, check=True)
    # The exact bound on 1 in 93 is 5.85%.
    sentence = (
        "Of the 93 held-out answers that the judge passes at threshold 0.5, 1 is bad: at most 5.9 "
        "in 100. With no judge, 8 of 100 are bad (3 to 16%). In return it fails 0 of 92 good"
    )
    card = unpacked(make_release(scored_gold(team).judge, None).archive)["report.html"].decode()
    for text in (report["passed_answers"], card, team.pages(team.lead).get(PAGE).text):
        assert sentence in text
    assert "erified" not in report["passed_answers"]


def test_a_verdict_on_single_labels_says_so_beside_the_reviewers_agreement(team):
    held_out(team, 40)
    alone = team.add_cases(5, split="held-out")
    label(team, dict.fromkeys(alone, ("good",)))
    settle_single(team.rubric, None)
    judge_with(team, dict.fromkeys(alone, 0.8))
    verdict = calibrated(team, check=True)["verdict"]
    assert "single labels for 5 of 65 cases, so a bad answer that the reviewer missed" in verdict
    assert "Two reviewers give the same verdict on 60 of 60 cases." in verdict


def test_no_check_is_spent_while_bad_answers_wait_for_their_second_label(team):
    judge_with(team, dict.fromkeys(team.add_cases(3, split="held-out"), 0.5))
    team.open_round(overlap=0)
    for band in ("good", "bad", "good"):
        team.label(team.first, band)
    assert "1 held-out case waits for a second label" in calibrated(team, check=True)["verdict"]
    team.label(team.second, "bad")
    assert calibrated(team, check=True)["check"]["number"] == 1
