from metrics.judge.judges import add_judge
from metrics.judge.spec import JudgeSpec
from tests.goldens.released import LOOSE, ready
from tests.judging import judge_with
from tests.metrics.calibration.scored import calibrated, label


def test_held_out_cases_that_are_still_to_be_run_are_not_counted_as_errors(team):
    ready(team, check=False)
    label(team, dict.fromkeys(team.add_cases(20, split="held-out"), ("bad", "bad")))
    ahead = calibrated(team, "helper", **LOOSE)["outlook"]
    assert "yet to see 20" in ahead["obstacle"]
    assert (ahead["false_pass"]["lost"], ahead["missing"]) == (0, [])


def test_a_score_that_a_panels_imported_member_lacks_is_an_error_and_no_obstacle(team):
    ready(team, check=False)
    judge_with(team, dict.fromkeys([*team.tune, *team.held_out[1:]], 0.9))
    panel = {"judges": ["helper", "recorded"], "aggregate": "median"}
    add_judge(team.project, JudgeSpec(id="jury", rubric="helpful", panel=panel))
    assert calibrated(team, "jury", **LOOSE)["outlook"]["obstacle"] == ""
