"""Runs over the labelled cases, or over a sample."""

import pytest

from goldsmith_core.errors import Refused
from metrics.calibration.scores.run_plans import scope_for
from metrics.runs import runs
from metrics.runs.scores import scores_of
from tests.commands import run
from tests.judging import geval, work
from tests.metrics.calibration.scored import label


def test_a_labelled_run_pays_for_no_other_case_even_when_resumed(team, endpoint):
    judge, tune, sealed = geval(team), team.add_cases(6), team.add_case(split="held-out")
    with pytest.raises(Refused, match="No case has a label"):
        scope_for(judge, labelled=True)
    label(team, {tune[0]: ["good"], tune[1]: ["good", "bad"], sealed: ["bad", "bad"]})
    assert (
        run("judge", "run", "support", "--judge", "helper", "--labelled", "--dry-run")["calls"] == 3
    )

    started = runs.start_run(judge, scope=scope_for(judge, labelled=True, split="tune"))
    work(runs.resume_run(runs.cancel_run(started)))
    assert set(scores_of(judge).scored) == {tune[0].pk, tune[1].pk}
    assert len(endpoint.prompts) == 2


def test_a_larger_sample_reuses_a_smaller_one(team, endpoint):
    judge, _ = geval(team), team.add_cases(12)
    work(runs.start_run(judge, scope=scope_for(judge, sample=3)))
    path = "/api/v1/projects/support/judges/helper/runs/"
    started = team.api(team.lead).post(path, {"sample": 5}).json()
    assert (started["total"], started["cached"]) == (5, 3)
    assert team.api(team.lead).post(path, {"sample": 0}).status_code == 400
