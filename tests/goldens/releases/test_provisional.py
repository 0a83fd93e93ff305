"""A lead accepts what was measured. That expires, and later gold can refute it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from goldens.gate import gate
from goldens.releases.making import make_release
from goldens.releases.status import describe_release
from goldsmith.erasure.people import erase_person
from goldsmith_core.errors import Refused
from metrics.calibration.calibrations import threshold_of
from metrics.judge.policies import PolicySpec, save_policy
from metrics.runs.models import Score
from tests import commands
from tests.goldens.released import exported, ready, with_gold
from tests.judging import geval, judge_with
from tests.metrics.calibration.scored import calibrated


@pytest.fixture
def judge(team):
    save_policy(PolicySpec(name="house", provider="openai", model="small"))
    return geval(team)


@pytest.fixture
def measured(team, judge):
    with_gold(team, judge, [True] * 14 + [False] * 10)
    return judge


def missed(team, judge, **how):
    with_gold(team, judge, [False] * 12, scores=(0.9, 0.9), **how)


def test_counts_are_accepted_at_the_threshold_in_use_and_expire(
    team, measured, tmp_path, time_machine
):
    asked = ["release", "support", "--judge", "helper", "--out", tmp_path]
    assert "--provisional" in commands.attempt(*asked).output
    before = threshold_of(measured)
    made = commands.run(*asked, "--provisional", "--accepted-by", "Ada")
    assert (made["threshold"], made["verified"], made["provisional"]) == (before, False, True)
    accepted = gate(tmp_path).contract["calibration"]["provisional"]
    assert (accepted["by"], accepted["cases"]) == ("Ada", "tune")
    assert accepted["false_pass_bound"] == pytest.approx(1 - 0.025 ** (1 / 10))
    assert "passes 0 of 10 bad answers and fails 0 of 14 good ones" in made["verdict"]
    assert "the cases that it was written on" in made["verdict"]
    assert (commands.run(*asked)["version"], gate(tmp_path).problems) == (1, [])
    time_machine.move_to(timezone.now() + timedelta(days=92))
    commands.run(*asked, "--provisional")
    assert "too old" in gate(tmp_path).problems[0]


def test_a_checks_bounds_are_accepted_before_counts(team, tmp_path):
    judge = ready(team, check=False)
    limits = {"max_false_pass": 0.1, "max_false_fail": 0.3}
    assert not calibrated(team, "helper", threshold=0.5, check=True, **limits)["verified"]
    accepted = make_release(judge, None, provisional=True).contract["calibration"]["provisional"]
    assert accepted["cases"] == "held-out"
    assert accepted["false_pass_bound"] == pytest.approx(1 - 0.025 ** (1 / 6))


def test_a_verified_judge_stays_verified(team):
    made = describe_release(make_release(ready(team), None, provisional=True))
    assert (made["verified"], made["provisional"]) == (True, False)


@pytest.mark.parametrize(
    ("verdicts", "scores", "why"),
    [
        ([True, False] * 3, (0.7, 0.9), "passes every answer"),
        ([True, False] * 3, (0.1, 0.3), "fails every answer"),
        ([True, False] * 9, (0.9, 0.1), "no better than a coin"),
        ([True] * 6, (0.1, 0.9), "scored no bad answer"),
        ([False] * 6, (0.1, 0.9), "scored no good answer"),
        ([], (0.1, 0.9), "Run it first"),
    ],
)
def test_a_judge_that_shows_nothing_cannot_be_accepted(team, judge, verdicts, scores, why):
    if verdicts:
        with_gold(team, judge, verdicts, scores=scores)
    with pytest.raises(Refused, match=why):
        make_release(judge, None, provisional=True)
    assert not judge.calibrations.exists()


def test_imported_scores_cannot_be_accepted(team):
    with pytest.raises(Refused, match="Paste its prompt"):
        make_release(judge_with(team, {team.add_case(): 1}), None, provisional=True)


@pytest.mark.parametrize("split", ["monitor", "tune"])
@pytest.mark.slow
def test_later_gold_refutes_what_was_accepted_for_good(team, measured, tmp_path, split):
    first = make_release(measured, None, provisional=True)
    missed(team, measured, split=split, batch="may")
    assert describe_release(first)["revoked"]
    for path in ("", "report/helper/", "releases/", "releases/helper/", "releases/helper/1/"):
        shown = team.pages(team.lead).get(f"/p/support/{path}").text
        assert "passes 12 of 12 bad answers, which is over what was accepted" in shown, path
    for threshold in (threshold_of(measured), 0.5):
        calibrated(team, "helper", threshold=threshold)
        with pytest.raises(Refused, match="later gold refutes it"):
            make_release(measured, None, provisional=True)
        assert "not verified" in gate(exported(measured, tmp_path, reason="Moved.")).problems[0]


def test_a_random_round_on_cases_that_were_there_already_refutes_too(team, measured):
    waiting = team.add_cases(12)
    for case in waiting:
        Score.objects.create(judge=measured, case=case, repeat=1, value=0.9)
    first = make_release(measured, None, provisional=True)
    team.open_round()
    for member in (team.first, team.second):
        team.label_all(member, "bad")
    assert describe_release(first)["revoked"]


def test_a_judge_whose_check_was_refuted_cannot_be_accepted_at_another_threshold(team):
    judge = ready(team)
    for batch in ("may", "june"):
        missed(team, judge, split="monitor", batch=batch)
    calibrated(team, "helper", threshold=0.3)
    with pytest.raises(Refused, match="over the limit"):
        make_release(judge, None, provisional=True)


def test_erasing_who_accepted_withdraws_the_release_that_names_them(team, measured):
    team.add("other", "lead")
    made = make_release(measured, team.lead.user, provisional=True)
    erase_person(team.project, "lead@support.example", "Left.", None)
    made.refresh_from_db()
    assert (made.withdrawn, "lead@" in str(made.contract)) == (True, False)
    assert "Accepted by erased-1" in describe_release(make_release(measured, None))["verdict"]
