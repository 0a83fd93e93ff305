import pytest

from tests.metrics.calibration.scored import calibrated, scored, sound


def test_too_few_cases_have_no_chance_and_the_report_says_how_many_are_missing(team):
    sound(team, 20)
    report = calibrated(team, threshold=0.5)
    ahead = report["outlook"]
    assert ahead["chance_to_pass"] == 0
    assert ahead["false_pass"]["reachable_bound"] == pytest.approx(1 - 0.025 ** (1 / 20))
    assert ahead["false_pass"]["more_needed"] >= 16  # the fewest that could verify it
    assert "more labels on held-out answers" in report["why"]


def test_the_cases_said_to_be_missing_after_a_check_are_enough_at_its_error_rate(team):
    sound(team, 20)
    scored(team, bad=[0.9], split="held-out")
    more = calibrated(team, check=True)["outlook"]["false_pass"]["more_needed"]
    scored(team, bad=[0.9] * (more // 21) + [0.1] * (more - more // 21), split="held-out")
    assert calibrated(team, check=True)["verified"]


def test_no_number_of_labels_verifies_a_rate_over_the_limit(team):
    scored(team, good=[0.9] * 10, bad=[0.9] * 5 + [0.1] * 5)
    scored(team, good=[0.9], bad=[0.1], split="held-out")
    report = calibrated(team, threshold=0.5)
    assert report["outlook"]["false_pass"]["more_needed"] is None
    assert "no number of labels would verify this judge" in report["why"]


def test_unscored_held_out_cases_lower_the_chance(team):
    sound(team)
    assert calibrated(team)["outlook"]["chance_to_pass"] > 0.5
    scored(team, bad=[None] * 2, split="held-out")
    assert calibrated(team)["outlook"]["chance_to_pass"] == 0
