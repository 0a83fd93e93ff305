"""The seal beyond the sweep of routes: the commands, and what a check gives away."""

import re

import pytest

from tests.blindness.routes import ask, requests
from tests.blindness.test_two_worlds import differences, markers_in
from tests.blindness.world import in_both
from tests.commands import attempt
from tests.metrics.calibration.scored import calibrated

pytestmark = pytest.mark.django_db

JUDGE = ["support", "--judge", "recorded"]
COMMANDS = [
    ["agreement", *JUDGE, "--rubric", "helpful"],
    ["calibrate", *JUDGE],
    ["calibrate", *JUDGE, "--threshold", "0.5"],
    ["errors", "list", *JUDGE, "--threshold", "0.05"],
    ["errors", "slices", *JUDGE],
    ["estimate", *JUDGE, "--batch", ""],
    ["estimate", *JUDGE, "--batch", "may"],
]


@pytest.mark.slow
def test_the_operators_commands_give_the_same_in_both_worlds(tmp_path):
    def look(here, clock):
        outputs = {}
        for command in [*COMMANDS, ["export", "scores", *JUDGE, "--out", str(file)]]:
            done = attempt(*command, "--json")
            assert done.exit_code == 0, done.output
            outputs[" ".join(command)] = done.output
        return outputs | {"the file": file.read_text()}

    file = tmp_path / "scores.jsonl"
    one, other = in_both(look)
    assert differences(one, other) == {}
    assert "MARK-open-reason" in one["the file"]
    assert not {"MARK-sealed-reason", "MARK-hidden-reason"} & markers_in(one).keys()


@pytest.mark.slow
def test_a_check_shows_totals_and_nothing_of_which_case_was_wrong():
    """At 0.25 the worlds have the same totals, from different cases. At 0.5 the totals differ."""

    def look(here, clock):
        assert calibrated(here, threshold=0.25, check=True)["held_out"]["false_pass"] == 2
        clients = here.pages(here.lead), here.api(here.lead)
        shown = {
            path: ask(clients[route.is_api], method, path, body)[1]
            for route, method, path, body in requests(here)
            if method == "get" and re.search("calibration|agreement|report/", path)
        }
        return shown, calibrated(here, threshold=0.5, check=True)["held_out"]

    (one, totals), (other, other_totals) = in_both(look)
    assert differences(one, other) == {}
    assert "held-out check 1" in one["/p/support/report/recorded/?"]
    assert totals != other_totals
