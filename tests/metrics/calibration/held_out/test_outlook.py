import pytest

from tests.metrics.calibration.scored import calibrated, scored, sound


def test_too_few_cases_have_no_chance_and_the_report_says_how_many_are_missing(team):
    sound(team, 20)
    assert calibrated(team)["outlook"]["false_pass"]["more_needed"] == 18
    report = calibrated(team, threshold=0.5)
    ahead = report["outlook"]
    assert (ahead["chance_to_pass"], ahead["false_pass"]["more_needed"]) == (0, 16)
    assert ahead["false_pass"]["reachable_bound"] == pytest.approx(1 - 0.025 ** (1 / 20))
    assert "about 16 more unacceptable held-out cases with new inputs" in report["why"]
    assert "labelling about 32 more held-out cases" in report["why"]


def test_the_cases_said_to_be_missing_after_a_check_are_just_enough(team):
    sound(team, 20)
    scored(team, bad=[0.9], split="held-out")
    more = calibrated(team, check=True)["outlook"]["false_pass"]["more_needed"]
    scored(team, bad=[0.1] * more, split="held-out")
    second = calibrated(team, check=True)
    assert second["verified"]
    assert second["held_out"]["false_pass_bound"] > 0.098


def test_no_number_of_labels_verifies_a_rate_over_the_limit(team):
    scored(team, good=[0.9] * 10, bad=[0.9] * 5 + [0.1] * 5)
    scored(team, good=[0.9], bad=[0.1], split="held-out")
    report = calibrated(team, threshold=0.5)
    assert report["outlook"]["false_pass"]["more_needed"] is None
    assert "passes 5 of 10 bad answers, so more labels will not" in report["why"]


def test_unscored_held_out_cases_lower_the_chance(team):
    sound(team)
    assert calibrated(team)["outlook"]["chance_to_pass"] > 0.5
    scored(team, bad=[None] * 2, split="held-out")
    assert calibrated(team)["outlook"]["chance_to_pass"] == 0
