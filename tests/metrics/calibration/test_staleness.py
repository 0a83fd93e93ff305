import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from adjudication import rulings
from goldens.releases.making import make_release
from goldsmith.status import project_steps
from goldsmith_core.errors import Refused
from metrics.calibration.calibrations import current_calibration
from metrics.calibration.cases_read import placed_cases
from metrics.calibration.held_out.seal import unseal
from metrics.calibration.scores.visibility import hidden_cases
from metrics.calibration.staleness import changes_since
from metrics.report.calibration_report import evidence
from metrics.report.result import JudgeResult
from tests.endpoint import Endpoint
from tests.goldens.released import ready
from tests.judging import geval, judge_with, policy_on
from tests.metrics.calibration.scored import (
    calibrated,
    current_report,
    label,
    scored,
    scored_gold,
    sound,
)
from tests.team import RUBRIC


@pytest.fixture
def verified(team):
    cases = sound(team)
    assert calibrated(team, check=True)["verified"]
    return cases


def overrule(team, case, band):
    rulings.rule(team.review(case), None, band=band, cause="labelling", reason="Both slipped.")


def test_changed_gold_is_named_and_the_old_totals_do_not_move(team, verified):
    before = current_report(team)
    overrule(team, verified[1][0], "bad")
    after = current_report(team)
    assert (after["verified"], after["stale"]) == (False, ["the gold of 1 case changed"])
    assert after["held_out"] == before["held_out"]
    assert JudgeResult(scored_gold(team)).state == "measured"


def test_a_large_projects_home_reads_no_gold_and_never_says_verified(team, verified, monkeypatch):
    def calibration_step(read_gold=False):
        return project_steps.project_steps(team.project, None, read_gold=read_gold)["steps"][-2]

    assert calibration_step()["state"].startswith("Verified")
    monkeypatch.setattr(project_steps, "MOST_CASES_READ", 10)
    overrule(team, verified[1][0], "bad")
    with CaptureQueriesContext(connection) as queries:
        step = calibration_step()
    assert not step["done"]
    assert "erified" not in step["state"]
    assert not any("judge_score" in query["sql"] for query in queries)
    assert "stale, because the gold of 1 case changed" in calibration_step(read_gold=True)["state"]


def test_a_release_does_not_make_the_home_page_read_the_gold_again(team):
    def reads_of_every_case():
        with CaptureQueriesContext(connection) as queries:
            project_steps.project_steps(team.project, None, read_gold=True)
        return sum(query["sql"] == one_read for query in queries)

    ready(team)
    with CaptureQueriesContext(connection) as queries:
        placed_cases(team.rubric, ())
    one_read = queries[0]["sql"]
    before = reads_of_every_case()
    make_release(scored_gold(team, "helper@1").judge, None)
    assert reads_of_every_case() == before > 0


def test_calibrating_again_after_held_out_gold_changed_needs_a_new_check(team, verified):
    overrule(team, verified[1][0], "bad")
    report = calibrated(team)
    assert report["held_out"] is None
    assert "The last check no longer applies, because the gold of 1 case changed." in report["why"]


def test_new_tune_gold_that_leaves_the_threshold_keeps_the_check(team, verified):
    scored(team, good=[0.9])
    assert current_report(team)["stale"] == ["1 case gained gold"]
    assert calibrated(team)["verified"]
    assert JudgeResult(scored_gold(team)).state == "verified"


def test_a_new_rubric_version_is_named_and_no_check_is_spent_under_the_old(team, verified):
    team.add_rubric(RUBRIC.replace("Wrong.", "Plainly wrong."), wording_only=True)
    assert current_report(team)["stale"] == ["the rubric went from helpful@1 to helpful@2"]
    assert current_report(team)["why"].endswith("as a new version, and check that.")
    assert not calibrated(team, check=True)["verified"]
    assert calibrated(team, threshold=0.6, check=True)["held_out"] is None


def test_a_moved_threshold_is_named(team, verified):
    now = scored_gold(team)
    first = current_calibration(now.judge)
    calibrated(team, threshold=0.7)
    assert changes_since(first, now) == ["the threshold moved from 0.5 to 0.7"]


def test_a_score_that_arrives_late_is_named(team):
    scored(team, good=[0.9], bad=[0.1])
    label(team, {(late := team.add_case()): ["good", "good"]})
    calibrated(team)
    judge_with(team, {late: 0.8})
    assert current_report(team)["stale"] == ["1 case gained a score"]


def test_a_later_version_leaves_a_verified_one_standing_and_on_offer(team):
    first = ready(team)
    make_release(first, None)
    second = geval(team, steps=["Read the input and the actual output twice."])
    pages = team.pages(team.lead)
    assert current_report(team, "helper@1")["verified"]
    assert (
        "Version 1 was checked, and its result stands"
        in pages.get("/p/support/report/helper/").text
    )
    releases = pages.get("/p/support/releases/helper/").text
    assert "Release version 1 of" in releases
    assert "is stale" not in releases
    with pytest.raises(Refused, match="Calibrate it first, or release helper@1"):
        make_release(second, None)
    assert "Verified for" in pages.get("/p/support/report/helper@1/").text


def test_a_new_model_is_named(team):
    with Endpoint() as endpoint:
        policy_on(endpoint)
    geval(team)
    calibrated(team, "helper", threshold=0.5)
    policy_on(endpoint, model="large")
    assert current_report(team, "helper@1")["stale"] == ["the connection house has another model"]


def test_a_judge_with_a_veto_cannot_take_the_threshold_zero(team):
    with Endpoint() as endpoint:
        policy_on(endpoint)
    geval(team, vetoes=[{"must_not_contain": "password"}])
    with pytest.raises(Refused, match="veto"):
        calibrated(team, "helper", threshold=0)


def test_unsealing_warns_first_then_opens_the_scores(team, verified):
    with pytest.raises(Refused, match=r"80 held-out cases.*cannot be undone"):
        unseal(team.project, None, confirmed=False)
    assert len(hidden_cases(team.rubric).sealed) == 80
    assert unseal(team.project, None, confirmed=True) == 80
    assert verified[1][0].pk in scored_gold(team).scores


def test_a_check_from_before_an_unsealing_stands(team, verified):
    unseal(team.project, None, confirmed=True)
    assert current_report(team)["verified"]


def test_calibrating_again_after_an_unsealing_keeps_the_check_until_its_gold_changes(
    team, verified
):
    unseal(team.project, None, confirmed=True)
    assert calibrated(team)["verified"]
    scored(team, good=[0.7])
    assert calibrated(team)["verified"]
    rulings.rule(team.review(verified[1][0]), None, band="bad", cause="labelling", reason="Wrong.")
    assert calibrated(team)["held_out"] is None


def test_unsealing_does_not_verify_a_check_whose_gold_was_unsettled(team):
    sound(team)
    disputed = team.add_case(split="held-out")
    label(team, {disputed: ["good", "bad"]})
    assert calibrated(team, check=True)["state"] == "gold-unsettled"
    unseal(team.project, None, confirmed=True)
    rulings.exclude(team.review(disputed), None, reason="Too hard.")
    assert current_report(team)["stale"] == ["1 case left the sample without a verdict"]
    assert calibrated(team)["held_out"] is None


def test_calibrating_again_keeps_the_threshold_of_a_check_that_stands(team, verified):
    scored(team, good=[0.7])  # by tune alone, the threshold would move to 0.4
    report = calibrated(team, check=True)
    assert (report["verified"], report["threshold"], report["check"]["number"]) == (True, 0.5, 1)
    assert calibrated(team, false_pass_cost=6)["threshold"] == 0.5
    assert calibrated(team, max_false_pass=0.05)["threshold"] == 0.4


def test_an_unchecked_calibration_goes_stale_on_unsealing(team):
    sound(team, 2)
    calibrated(team)
    unseal(team.project, None, confirmed=True)
    assert current_report(team)["stale"] == ["unsealing moved 4 cases into tune"]


def test_the_evidence_for_a_release_is_plain_data_and_the_same_each_time(team, verified):
    calibration = current_calibration(scored_gold(team).judge)
    frozen = json.loads(json.dumps(evidence(calibration), allow_nan=False))
    assert frozen == evidence(calibration)
    assert (frozen["verified"], frozen["held_out"]["true_fail"], frozen["stale"]) == (True, 40, [])
    assert frozen["agreement"]["humans"]["percent"]["value"] == 1
