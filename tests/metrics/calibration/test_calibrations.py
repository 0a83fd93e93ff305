import pytest

from goldsmith_core.errors import Refused
from metrics.calibration.limits import save_limits
from metrics.calibration.models import Calibration, Check
from metrics.stats.thresholds import Limits
from tests.judging import judge_with
from tests.metrics.calibration.scored import calibrated, scored, sound


def test_the_threshold_is_chosen_on_tune_alone(team):
    scored(team, good=[0.8] * 3, bad=[0.4] * 3)
    scored(team, good=[0.2] * 9, bad=[0.1] * 9, split="held-out")
    scored(team, good=[0.2] * 9, bad=[0.1] * 9, split="monitor")
    report = calibrated(team)
    assert (report["threshold"], report["tune"]["true_pass"], report["held_out"]) == (0.6, 3, None)


def test_a_costlier_false_pass_gives_a_stricter_threshold(team):
    scored(team, good=[0.9] * 8 + [0.5] * 2, bad=[0.5] + [0.1] * 19)
    assert calibrated(team, false_pass_cost=1)["threshold"] == 0.3
    assert calibrated(team, false_pass_cost=5)["threshold"] == 0.7


def test_only_the_first_repeat_calibrates(team):
    cases = scored(team, good=[0.9], bad=[0.1])
    judge_with(team, dict(zip(cases, [0.1, 0.9], strict=True)), repeat=2)
    assert calibrated(team)["tune"]["false_pass"] == 0


def test_an_unscored_tune_case_is_counted_and_is_in_no_cell(team):
    scored(team, good=[0.9, None], bad=[0.1])
    report = calibrated(team)
    assert (report["tune"]["unscored"], report["tune"]["false_fail"]) == (1, 0)
    assert "The rates on tune leave out 1 case with no score." in report["notes"]


def test_asking_twice_records_one_calibration(team):
    sound(team)
    assert calibrated(team) == calibrated(team)
    assert Calibration.objects.count() == 1


def test_saved_limits_are_the_default_and_given_ones_are_not_saved(team):
    sound(team)
    save_limits(team.rubric, Limits(2, 0.3, 0.4), None)
    assert calibrated(team, max_false_pass=0.2)["limits"]["max_false_pass"] == 0.2
    assert list(calibrated(team)["limits"].values()) == [2, 0.3, 0.4]


@pytest.mark.parametrize(
    "given",
    [
        {"max_false_pass": 10},
        {"max_false_fail": float("nan")},
        {"false_pass_cost": 0},
        {"false_pass_cost": float("inf")},
        {"threshold": 7},
    ],
)
def test_a_number_out_of_range_is_refused(team, given):
    scored(team, good=[0.9], bad=[0.1])
    with pytest.raises(Refused, match="must be"):
        calibrated(team, **given)


def test_without_gold_there_is_nothing_to_choose_on(team):
    judge_with(team, {team.add_case(): 0.5})
    with pytest.raises(Refused, match="No tune case has gold"):
        calibrated(team)


def test_with_no_held_out_split_the_error_is_estimated_and_never_verified(team):
    scored(team, good=[0.9] * 60, bad=[0.1] * 60)
    report = calibrated(team, check=True)
    assert (report["verified"], report["held_out"], Check.objects.count()) == (False, None, 0)
    assert report["repeated_splits"]["false_pass_rate"]["n"] == 60
    assert "no held-out cases" in report["why"]
