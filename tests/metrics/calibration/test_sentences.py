"""A sentence says what its figures support, and how they came about."""

import yaml

from goldens.release_folder.archive import unpacked
from goldens.releases.making import make_release
from metrics.report.reviewers.agreement import agreement_report
from metrics.stats.figures import plain
from tests import commands
from tests.judging import judge_with
from tests.metrics.calibration.scored import calibrated, current_report, scored, scored_gold, sound

PAGE = "/p/support/report/recorded/"


def test_one_bad_case_gives_counts_and_no_conclusion(team):
    scored(team, good=[0.9] * 30, bad=[0.1])
    report = plain(agreement_report(team.rubric, scored_gold(team)))
    judge = report["judge"]
    assert "passes 0 of 1 bad answer and fails 0 of 30 good ones" in judge["finding"]
    assert "could pass 0 to 98% of bad ones and fail 0 to 12% of good ones" in judge["finding"]
    for sentence in (judge["assessment"], judge["leave_one_out"]["finding"]):
        assert "too few bad cases to say" in sentence
        assert "%" not in sentence
    assert "the same verdict on 31 of 31 cases" in report["humans"]["finding"]


def test_two_false_passes_in_eight_do_not_rule_a_judge_out(team):
    scored(team, good=[0.9] * 10, bad=[0.9] * 2 + [0.1] * 6)
    why = calibrated(team, threshold=0.5)["why"]
    assert why.endswith("This one makes some, so it would take more.")
    assert "no number" not in why


def test_limits_that_were_raised_after_the_check_are_disclosed_everywhere(team):
    sound(team, 30)
    assert not calibrated(team, check=True)["verified"]
    report = calibrated(team, max_false_pass=0.13)
    files = unpacked(make_release(scored_gold(team).judge, None).archive)
    contract = yaml.safe_load(files["contract.yaml"])["calibration"]
    assert contract["limits_raised_from"]["max_false_pass"] == 0.1
    page = team.pages(team.lead).get(PAGE).text
    for text in (report["why"], page, files["report.html"].decode(), contract["verdict"]):
        assert "Verified for limits of 13%" in text
        assert "set after the held-out result was known. It missed the first ones, of 10%" in text


def test_a_second_check_does_not_hide_that_the_limits_were_raised(team):
    sound(team, 30)
    calibrated(team, check=True)
    report = calibrated(team, threshold=0.6, check=True, max_false_pass=0.2)
    assert (report["verified"], report["limits_raised_from"]["max_false_pass"]) == (True, 0.1)


def test_limits_that_came_first_or_were_met_anyway_need_no_word(team):
    sound(team)
    assert calibrated(team, check=True)["limits_raised_from"] is None
    assert calibrated(team, max_false_pass=0.2)["limits_raised_from"] is None


def test_a_grouped_rate_shows_the_sum_behind_it(team):
    scored(team, good=[0.9], bad=[0.1])
    scored(team, bad=[0.9, 0.1, 0.1, 0.1], split="held-out", group="one")
    scored(team, bad=[0.9, 0.1], split="held-out", group="two")
    scored(team, good=[0.9], bad=[0.1], split="held-out")
    calibrated(team, check=True)
    card = unpacked(make_release(scored_gold(team).judge, None).archive)["report.html"].decode()
    printed = commands.attempt("calibrate", "support", "--judge", "recorded", "--show").stdout
    for text in (card, printed):
        assert "False passes: 2 of 7 cases, in 3 groups." in text
        assert "its bound are those of 0.75 in 3." in text


def test_the_same_text_in_another_batch_is_hidden_with_the_case_that_waits(team):
    waiting = team.labelled("good").case
    copy = team.add_case(batch="may", split="monitor", **waiting.content)
    judge_with(team, {copy: 0.123})
    assert scored_gold(team).scores == {}
    team.label(team.second, "good")
    assert scored_gold(team).scores == {copy.pk: 0.123}


def test_a_copy_that_is_in_a_round_leaves_a_calibration_standing(team):
    tune, _ = sound(team)
    calibrated(team, check=True)
    team.labelled("good", split="monitor", batch="may", **tune[0].content)
    assert current_report(team)["verified"]
