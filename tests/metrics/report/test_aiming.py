import random

import pytest

from goldsmith.status.assessment import assessments
from goldsmith_core.errors import Refused
from labeling.rounds.selection import Selection
from metrics.report.errors import error_cases
from metrics.report.planning.aiming import pick
from metrics.report.planning.previews import RoundRequest, start_round
from metrics.report.reviewers.agreement import agreement_report
from tests.commands import run
from tests.judging import judge_with
from tests.metrics.calibration.scored import calibrated, label, scored, scored_gold

AIM = ("round", "open", "support", "--rubric", "helpful", "--aim", "recorded", "--overlap", 0)


def test_half_are_random_and_the_rest_are_low_near_the_threshold_or_changed():
    random.seed(1)
    scores = dict.fromkeys(range(1000), 0.9) | {1: 0.0, 2: 0.59, 3: 0.95}
    picks = [pick(scores, scores | {3: 0.2}, 0.6, 6) for _ in range(2)]
    assert [each[3:] for each in picks] == [[1, 2, 3]] * 2
    assert picks[0][:3] != picks[1][:3]


def test_an_aimed_round_takes_scored_tune_cases_alone(team):
    tune, held_out, _ = team.add_cases(9), team.add_cases(3, split="held-out"), team.add_case()
    judge = judge_with(team, dict.fromkeys(tune, 0.9) | dict.fromkeys([*held_out, tune[0]], 0.1))
    assert run(*AIM, "--sample", 4)["cases"] == 4
    drawn = {slot.case for slot in team.project.rounds.get().slots.all()}
    assert tune[0] in drawn
    assert drawn <= set(tune)
    asked = RoundRequest([team.rubric], Selection(split="held-out"), aim=judge)
    with pytest.raises(Refused, match="Only tune cases"):
        start_round(team.project, asked, None)


def test_aimed_gold_shows_errors_and_is_in_no_rate_until_the_whole_split_is_labelled(team):
    scored(team, good=[0.9] * 3, bad=[0.1] * 2)
    unlabelled = team.add_cases(5)
    judge_with(team, dict.fromkeys(unlabelled, 0.2))
    run(*AIM, "--sample", 4)
    team.label_all(team.first, "good")
    report = calibrated(team, threshold=0.5)
    assert report["tune"]["false_fail"] == 0
    assert any("leave out 4 tune cases picked by" in note for note in report["notes"])
    judge = agreement_report(team.rubric, scored_gold(team))["judge"]
    assert (judge["cases"], judge["confusion"].false_fail) == (5, 0)
    assert len(error_cases(scored_gold(team), 0.5)) == 4
    label(team, dict.fromkeys(unlabelled, ("good", "good")))
    assert calibrated(team, threshold=0.5)["tune"]["false_fail"] == 5


def test_with_aimed_gold_alone_the_pages_give_no_rate(team):
    judge_with(team, dict.fromkeys(team.add_cases(5), 0.2))
    run(*AIM, "--sample", 2)
    team.label_all(team.first, "good")
    assert calibrated(team)["tune"]["false_fail_rate"]["value"] is None
    pages = team.pages(team.lead)
    assert "2 that were picked by a score" in pages.get("/p/support/report/recorded/").text
    [criterion] = assessments({team.rubric: []}, None)
    assert criterion.report["gold"] == {"acceptable": 0, "unacceptable": 0}
