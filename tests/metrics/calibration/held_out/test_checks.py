import pytest

from adjudication import rulings
from labeling.review.assignment import next_assignment
from labeling.review.skipping import report as report_broken
from metrics.calibration import invariants
from metrics.calibration.held_out.seal import unseal
from metrics.calibration.models import Check
from tests.endpoint import Endpoint
from tests.judging import geval, judge_with, policy_on
from tests.metrics.calibration.scored import (
    calibrated,
    current_report,
    label,
    scored,
    sound,
)
from tests.team import RUBRIC


def test_verified_names_its_limits_and_the_bounds_that_it_reached(team):
    sound(team)
    assert not calibrated(team)["verified"]
    report = calibrated(team, threshold=0.5, check=True)
    assert report["verified"]
    assert report["why"] == (
        "Verified for limits of 10% false passes and 30% false fails: at threshold 0.5 the judge "
        "passed 0 of 40 bad answers and failed 0 of 40 good ones, so it "
        "passes at most 9 of 100 bad answers and fails at most 9 of 100 good ones (held-out "
        "check 1). That holds for answers like those of the main batch."
    )
    assert report["held_out"]["false_pass_rate"]["high"] == pytest.approx(1 - 0.025 ** (1 / 40))


@pytest.mark.parametrize(("threshold", "fewest"), [(0.5, 36), (None, 38)])
@pytest.mark.parametrize("short", [0, 1])
def test_the_fewest_unacceptable_cases_that_bound_a_rate_under_a_tenth(
    team, threshold, fewest, short
):
    sound(team, fewest - short)
    assert calibrated(team, threshold=threshold, check=True)["verified"] is not bool(short)


def test_cases_of_one_group_are_one_piece_of_evidence(team):
    sound(team, 10)
    scored(team, bad=[0.1] * 50, split="held-out", group="one source")
    report = calibrated(team, check=True)
    assert (report["verified"], report["held_out"]["false_pass_rate"]["n"]) == (False, 11)


def test_a_judge_that_fails_everything_is_not_verified(team):
    sound(team)
    report = calibrated(team, threshold=1, check=True)
    assert (report["verified"], report["held_out"]["false_pass"]) == (False, 0)


def test_asking_again_is_the_same_check_whatever_the_limits(team):
    sound(team, 20)
    assert not calibrated(team, check=True)["verified"]
    again = calibrated(team, check=True, max_false_pass=0.2)
    assert (again["verified"], again["check"]["number"], Check.objects.count()) == (True, 1, 1)
    assert calibrated(team, max_false_pass=0.2)["verified"]


def test_another_threshold_is_another_check_at_half_the_level(team):
    sound(team)
    calibrated(team, check=True)
    second = calibrated(team, threshold=0.6, check=True)
    assert (second["check"]["number"], second["check"]["level"]) == (2, 0.0125)
    assert second["held_out"]["false_pass_bound"] == pytest.approx(1 - 0.0125 ** (1 / 40))
    assert not second["verified"]


def test_checks_count_across_judges_added_cases_and_rubric_versions(team):
    tune, held_out = sound(team, 5)
    calibrated(team, check=True)
    judge_with(team, dict.fromkeys(tune + held_out, 0.7), name="other")
    assert calibrated(team, "other", check=True)["check"]["number"] == 2
    held_out += scored(team, bad=[0.1], split="held-out")
    assert calibrated(team, check=True)["check"]["number"] == 3
    team.rubric = team.add_rubric(RUBRIC.replace("Wrong.", "Plainly wrong."))
    label(team, dict.fromkeys([tune[0], *held_out], ("good", "good")))
    judge_with(team, {tune[0]: 0.9, held_out[0]: 0.9}, name="third")
    assert calibrated(team, "third", check=True)["check"]["number"] == 4
    assert list(invariants.problems()) == []


def test_the_same_scores_under_another_name_are_the_same_check_and_say_so_only_when_asked(team):
    tune, held_out = sound(team)
    calibrated(team, check=True)
    scores = [0.9] * 20 + [0.1] * 20 + [0.9] * 40 + [0.1] * 40
    judge_with(team, dict(zip(tune + held_out, scores, strict=True)), name="renamed")
    assert calibrated(team, "renamed")["outlook"]["next_check"] == 2
    assert calibrated(team, "renamed", check=True)["check"]["number"] == 1
    assert list(invariants.problems()) == []


def test_new_groups_after_an_unsealing_start_again_at_one(team):
    sound(team, 5)
    calibrated(team, check=True)
    unseal(team.project, None, confirmed=True)
    assert calibrated(team, check=True)["held_out"] is None
    scored(team, good=[0.9], bad=[0.1], split="held-out")
    assert calibrated(team, check=True)["check"]["number"] == 1


def test_an_unscored_or_omitted_held_out_case_is_an_error(team):
    sound(team)
    scored(team, bad=[None], split="held-out")
    label(team, {team.add_case(split="held-out"): ["bad", "bad"]})
    report = calibrated(team, check=True)
    assert (report["held_out"]["unscored"], report["held_out"]["false_pass"]) == (2, 0)
    assert report["held_out"]["false_pass_rate"]["value"] == pytest.approx(2 / 42)
    assert not report["verified"]


def test_an_excluded_held_out_case_is_an_error_against_both_rates(team):
    _, held_out = sound(team)
    rulings.exclude(team.review(held_out[-1]), None, reason="Too hard.")
    totals = calibrated(team, check=True)["held_out"]
    assert totals["excluded"] == 1
    assert totals["false_pass_rate"]["value"] == pytest.approx(1 / 40)
    assert totals["false_fail_rate"]["value"] == pytest.approx(1 / 41)


def test_a_case_that_a_reviewer_reported_broken_can_be_excluded_for_free(team):
    sound(team)
    broken = team.add_case(split="held-out")
    team.open_round()
    report_broken(next_assignment(team.first), "It is cut off.")
    team.label(team.second, "bad")
    team.label(team.third, "bad")
    rulings.exclude(team.review(broken), None, reason="Broken.")
    report = calibrated(team, check=True)
    assert (report["held_out"]["excluded"], report["verified"]) == (0, True)


def test_an_open_dispute_or_question_holds_verification_up(team):
    sound(team)
    calibrated(team, check=True)
    review = team.labelled("good", "bad")
    assert "but 1 blocking dispute is open" in current_report(team)["why"]
    rulings.rule(review, None, band="", cause="product", reason="Do we refund this?")
    assert "but 1 product question is open" in current_report(team)["why"]
    assert not current_report(team)["verified"]


def test_a_monitor_batch_neither_holds_up_nor_stales_a_calibration(team):
    sound(team)
    calibrated(team, check=True)
    team.labelled("good", "bad", split="monitor")
    scored(team, bad=[0.9], split="monitor")
    assert current_report(team)["verified"]


def test_a_held_out_copy_of_a_case_already_read_is_no_evidence(team):
    tune, _ = sound(team, 5)
    scored(team, bad=[0.1], split="held-out", **tune[-1].content)
    report = calibrated(team, check=True)
    assert report["held_out"]["true_fail"] == 5
    assert "A check leaves out 1 case whose text was open beforehand." in report["notes"]


def test_no_check_is_spent_on_a_judge_that_has_not_run(team):
    sound(team, 2)
    with Endpoint() as endpoint:
        policy_on(endpoint)
    geval(team)
    report = calibrated(team, "helper", threshold=0.5, check=True)
    assert "yet to see 4 held-out cases" in report["why"]
    assert not Check.objects.exists()


def test_verify_finds_a_check_with_the_wrong_number(team):
    sound(team, 2)
    calibrated(team, threshold=0.5, check=True)
    forged = Check.objects.get()
    forged.pk, forged.threshold, forged._state.adding = None, 0.6, True
    forged.save()
    assert list(invariants.problems()) == ["support: check 1 of recorded@1 should be number 2"]
