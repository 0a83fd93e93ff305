"""The release's own test, run by pytest.

It runs inside this process, where DeepEval is imported already. test_guide.py runs it as a team
would, in an environment that has no Goldsmith.
"""

import io
import os
import re
import sys
from contextlib import chdir, redirect_stdout
from datetime import timedelta
from unittest import mock

import pytest
from django.utils import timezone

from goldens.gate import gate
from metrics.judge.models import Score
from tests.endpoint import Endpoint, Reply
from tests.goldens.released import LOOSE, exported, ready, with_gold
from tests.metrics.calibration.scored import calibrated

APPLICATION = """
def answer(question):
    number = int(question.split()[1])
    return {1: "Faulty now", 2: "Sound, with a VOUCHER", 3: ""}.get(number, "Sound")
"""
OUTCOME = re.compile(r"::test_(\S+) (?:.*?\n)??(PASSED|FAILED|SKIPPED|ERROR)", re.DOTALL)
OTHERS = """
def good(question):
    return "Sound"

def worse(question):
    return "Sound" if int(question.split()[1]) % 3 else "Faulty\\n```\\n::error::##[x]"
"""


def run(folder, **variables):
    """The outcome of each test by name, and all that was printed."""
    (folder.parent / "my_app.py").write_text(APPLICATION)
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "CI": "true"}
    env |= {"GITHUB_STEP_SUMMARY": ""}
    env |= {"GOLDSMITH_APPLICATION": "my_app:answer"} | variables
    with (
        mock.patch.dict(os.environ, env),
        mock.patch.object(sys, "path", list(sys.path)),
        chdir(folder.parent),
        redirect_stdout(io.StringIO()) as output,
    ):
        # With the options that `deepeval test run` gives pytest.
        pytest.main(["-v", "-s", "--disable-warnings", "-pno:faulthandler", str(folder)])
    forget_modules_from(folder.parent)
    return dict(re.findall(OUTCOME, output.getvalue())), output.getvalue()


def forget_modules_from(folder):
    """The next run must import the test afresh, because it reads its variables on import."""
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
            del sys.modules[name]


def failed(outcomes):
    return sorted(name for name, outcome in outcomes.items() if outcome in ("FAILED", "ERROR"))


def test_must_pass_cases_and_vetoes_fail_one_by_one_and_a_merge_asks_only_its_subset(
    team, tmp_path
):
    with Endpoint(lambda prompt: 9 if "Sound" in prompt else 1) as endpoint:
        judge = ready(
            team, endpoint.url, vetoes=[{"must_not_contain": "voucher"}, {"must_contain": "u"}]
        )
        terms = {"must_pass": ["c1", "c3", "c4"], "merge_gate": ["c2", "c5", "c6", "c7"]}
        outcomes, _ = run(exported(judge, tmp_path / "evals", **terms), GOLDSMITH_SCOPE="merge")
    assert failed(outcomes) == [
        "a_must_pass_case_passes[c1]",
        "a_must_pass_case_passes[c3]",
        "an_answer_breaks_no_veto[c2]",
        "an_answer_breaks_no_veto[c3]",  # it is empty
    ]
    assert (len(set(endpoint.prompts)), outcomes["the_judge_has_not_drifted"]) == (5, "SKIPPED")


@pytest.mark.parametrize(("way", "outcome"), [("closed", "FAILED"), ("open", "SKIPPED")])
def test_a_judges_error_is_no_failure_of_quality_and_fails_as_the_contract_says(
    team, tmp_path, way, outcome
):
    with Endpoint(lambda prompt: Reply(status=401)) as endpoint:
        folder = exported(ready(team, endpoint.url), tmp_path / "evals", on_judge_error=way)
        outcomes, printed = run(folder)
    assert outcomes["the_judge_scored_every_answer"] == outcome
    assert outcomes["the_pass_rate_has_not_dropped"] == "SKIPPED"
    assert "JUDGE ERROR, not a failure of quality" in printed


@pytest.mark.parametrize(
    ("calibrated_with_errors", "garbled", "outcome"),
    [
        (True, "Question 5", "SKIPPED"),
        (True, "Question", "FAILED"),
        (False, "Question 5", "SKIPPED"),
        (False, "Question 1", "FAILED"),
    ],
)
def test_errors_at_the_calibrated_rate_only_warn(
    team, tmp_path, calibrated_with_errors, garbled, outcome
):
    with Endpoint(lambda prompt: "Hmm." if garbled in prompt else 9) as endpoint:
        judge = ready(team, endpoint.url, check=False)
        if calibrated_with_errors:
            Score.objects.filter(case=team.tune[0]).update(value=None, cause="broken JSON")
            calibrated(team, "helper", **LOOSE)
        outcomes, _ = run(exported(judge, tmp_path / "evals"), GOLDSMITH_SCOPE="merge")
    assert outcomes["the_judge_scored_every_answer"] == outcome


def test_a_judge_that_passes_everything_fails_its_own_check(team, tmp_path):
    with Endpoint(lambda prompt: 9) as endpoint:
        folder = exported(ready(team, endpoint.url), tmp_path / "evals")
        outcomes, printed = run(folder, GOLDSMITH_APPLICATION="")
    assert failed(outcomes) == ["the_judge_has_not_drifted"]
    assert "passes 10 of 10 bad answers" in printed


def test_another_deepeval_and_a_merge_with_no_application_both_fail(team, tmp_path):
    (other := tmp_path / "deepeval-9.0.dist-info").mkdir()
    (other / "METADATA").write_text("Name: deepeval\nVersion: 9.0\n")
    folder = exported(ready(team), tmp_path / "evals")
    outcomes, printed = run(folder, GOLDSMITH_APPLICATION="", GOLDSMITH_SCOPE="merge")
    assert {"deepeval_is_the_calibrated_one", "the_pass_rate_has_not_dropped"} <= {
        *failed(outcomes)
    }
    assert "the installed one is 9.0" in printed
    assert "NOTHING WAS CHECKED" in printed


@pytest.mark.slow
def test_a_judge_that_has_drifted_records_no_baseline(team, tmp_path):
    (tmp_path / "other.py").write_text(OTHERS)
    with Endpoint(lambda prompt: 9 if "Sound" in prompt else 1) as endpoint:
        folder = exported(ready(team, endpoint.url), tmp_path / "evals")
        endpoint.answer = lambda prompt: 9
        outcomes, _ = run(folder, CI="", GOLDSMITH_APPLICATION="other:worse")
    assert failed(outcomes) == ["the_judge_has_not_drifted"]
    assert not (folder / "baseline.json").exists()


@pytest.mark.slow
def test_an_application_that_outdoes_a_curated_mix_is_held_to_its_own_rate(team, tmp_path):
    (tmp_path / "other.py").write_text(OTHERS)
    good, worse = ({"GOLDSMITH_APPLICATION": f"other:{name}"} for name in ("good", "worse"))
    with Endpoint(lambda prompt: 9 if "Sound" in prompt else 1) as endpoint:
        judge = ready(team, endpoint.url)
        with_gold(team, judge, [False] * 10)
        calibrated(team, "helper", check=True, **LOOSE)
        folder = exported(judge, tmp_path / "evals")
        outcomes, printed = run(folder, **good)
        assert failed(outcomes) == ["the_baseline_stands_for_the_application"]
        assert not (folder / "baseline.json").exists()
        outcomes, printed = run(folder, CI="", **good)
        assert (failed(outcomes), "BASELINE RECORDED" in printed) == ([], True)
        assert "This run took 46 answers" in run(folder, **good)[1]
        outcomes, printed = run(folder, GITHUB_STEP_SUMMARY=str(tmp_path / "step"), **worse)
    assert failed(outcomes) == ["the_pass_rate_has_not_dropped"]
    assert "62 of 92 answers (67%), against a baseline of 100%" in printed
    summary = (tmp_path / "step").read_text()
    assert summary.strip() == (folder / "last-run.md").read_text().strip()
    assert summary.splitlines()[:10] == [
        "## helper, release 1: FAILED",
        "",
        "````text",
        "QUALITY DROPPED.",
        "Passed at the baseline, and fail now (15):",
        "- c12 (5 of 5 passed then, 0 of 2 pass now)",
        "    Input:  Question 12",
        "    Answer: Faulty ``` ::error::## [x]",
        "    Judge:  0.1, Because.",
        "- c15 (5 of 5 passed then, 0 of 2 pass now)",
    ]
    assert "catches a fall of 14 points" in summary
    assert gate(folder).problems == []


def test_it_makes_the_checks_of_the_gate(team, tmp_path, time_machine):
    folder = exported(ready(team, check=False), tmp_path / "evals", max_age_days=1)
    (folder / "report.html").write_text("Mine.")
    time_machine.move_to(timezone.now() + timedelta(days=3))
    alone = {"PYTEST_ADDOPTS": "-k 'release or calibration'"}
    outcomes, printed = run(folder, **alone)
    assert failed(outcomes) == [
        "the_calibration_is_recent",
        "the_calibration_is_verified",
        "the_release_is_unedited",
    ]
    assert "report.html was edited" in printed
    assert len(failed(run(folder, GOLDSMITH_ALLOW_UNVERIFIED="1", **alone)[0])) == 2
