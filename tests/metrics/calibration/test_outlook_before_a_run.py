from tests.goldens.released import LOOSE, ready
from tests.metrics.calibration.scored import calibrated, label


def test_held_out_cases_that_are_still_to_be_run_are_not_counted_as_errors(team):
    ready(team, check=False)
    label(team, dict.fromkeys(team.add_cases(20, split="held-out"), ("bad", "bad")))
    ahead = calibrated(team, "helper", **LOOSE)["outlook"]
    assert "yet to see 20" in ahead["obstacle"]
    assert (ahead["false_pass"]["lost"], ahead["missing"]) == (0, [])
