"""What makes a release's own test pass, fail and record a baseline."""

import json
import os
import subprocess
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from goldens.batches.regressions import set_regression_golden
from goldens.gate import gate
from goldens.releases.making import make_release
from metrics.judge.models import Policy
from metrics.runs.models import Score
from tests.endpoint import Endpoint, Reply
from tests.goldens.release_folder.running import APPLICATIONS, run
from tests.goldens.released import LOOSE, exported, ready, with_gold
from tests.judging import geval, policy_on
from tests.metrics.calibration.scored import calibrated

MERGE = {"GOLDSMITH_SCOPE": "merge"}
UNVERIFIED = {"GOLDSMITH_ALLOW_UNVERIFIED": "1"}


@pytest.fixture
def endpoint():
    with Endpoint(lambda prompt: 9 if "Sound" in prompt else 1) as running:
        yield running


def small(team, endpoint, folder, threshold=0.5, **terms):
    """An unverified release of 8 good answers and 4 bad ones."""
    policy_on(endpoint)
    with_gold(team, judge := geval(team), [True] * 8 + [False] * 4, repeats=4)
    calibrated(team, "helper", threshold=threshold, **LOOSE)
    return exported(judge, folder / "evals", **terms)


def test_must_pass_cases_and_vetoes_fail_one_by_one_and_a_merge_asks_only_its_subset(
    team, endpoint, tmp_path
):
    vetoes = [{"must_not_contain": "voucher"}, {"must_contain": "u"}]
    terms = {"must_pass": ["c1", "c3", "c4"], "merge_gate": ["c2", "c5", "c6", "c7"]}
    folder = exported(ready(team, endpoint.url, vetoes=vetoes), tmp_path / "evals", **terms)
    failures = [line for line in run(folder, **MERGE).summary.splitlines() if "failed." in line]
    assert failures == [
        "MUST PASS, but c1 failed.",
        "VETOED: c2 failed.",
        "MUST PASS, but c3 failed.",
        "VETOED: c3 failed.",  # it is empty
    ]
    assert len(set(endpoint.prompts)) == 5


@pytest.mark.slow
def test_a_subset_of_must_pass_cases_needs_no_pass_rate(team, endpoint, tmp_path):
    folder = exported(
        ready(team, endpoint.url), tmp_path / "evals", must_pass=["c1"], merge_gate=["c1"]
    )
    assert run(folder, "good", **MERGE).failures == []
    assert run(folder, "broken", **MERGE).failures == ["MUST PASS"]


@pytest.mark.slow
def test_failing_open_lets_errors_pass_only_if_enough_was_judged(team, endpoint, tmp_path):
    folder = small(team, endpoint, tmp_path, on_judge_error="open")
    endpoint.answer = lambda prompt: "Hmm." if "Question 1" in prompt else 9
    some = run(folder, "good", **MERGE, **UNVERIFIED)
    assert (some.failures, "JUDGE ERROR" in some.log) == ([], True)
    endpoint.answer = lambda prompt: Reply(status=401)
    assert run(folder, "good", **UNVERIFIED).failures == ["CANNOT SEE A DROP"]


@pytest.mark.parametrize(
    ("calibrated_with_errors", "garbled", "fails"),
    [
        (True, "Question 5", False),
        (True, "Question", True),
        (False, "Question 5", False),
        (False, "Question 1", True),
    ],
)
@pytest.mark.slow
def test_errors_at_the_calibrated_rate_only_warn(
    team, tmp_path, calibrated_with_errors, garbled, fails
):
    with Endpoint(lambda prompt: "Hmm." if garbled in prompt else 9) as endpoint:
        judge = ready(team, endpoint.url, check=False)
        if calibrated_with_errors:
            Score.objects.filter(case=team.tune[0]).update(value=None, cause="broken JSON")
            calibrated(team, "helper", **LOOSE)
        result = run(exported(judge, tmp_path / "evals"), **MERGE, **UNVERIFIED)
    assert (result.failures, "JUDGE ERROR" in result.summary) == (["JUDGE ERROR"] * fails, True)


def test_the_folders_checks_and_missing_settings_fail_before_anything_is_asked(
    team, endpoint, tmp_path, time_machine
):
    judge = ready(team, endpoint.url, check=False)
    Policy.objects.update(key_env="HOUSE_KEY")
    folder = exported(judge, tmp_path / "evals", max_age_days=1)
    unset = run(folder, "", CI="", GITHUB_ACTIONS="true", **UNVERIFIED)
    assert unset.failures == ["NOTHING WAS CHECKED", "NO KEY"]
    assert "set HOUSE_KEY. GitHub gives no secrets to a pull request from a fork" in unset.summary
    assert run(folder, "good", CI="", HOUSE_KEY="k").failures == ["NOT VERIFIED"]
    (folder / "report.html").write_text("Mine.")
    (other := tmp_path / "deepeval-9.0.dist-info").mkdir()
    (other / "METADATA").write_text("Name: deepeval\nVersion: 9.0\n")
    time_machine.move_to(timezone.now() + timedelta(days=3))
    result = run(folder, "good", CI="", HOUSE_KEY="k", **UNVERIFIED)
    assert result.failures == ["RELEASE EDITED", "ANOTHER DEEPEVAL", "TOO OLD"]
    assert "report.html was edited" in result.summary
    (folder / "judge.json").write_text("{")
    assert run(folder).failures == ["RELEASE EDITED", "STOPPED"]
    assert (endpoint.requests, (folder / "baseline.json").exists()) == ([], False)


def test_an_application_that_skips_as_it_is_imported_fails(team, endpoint, tmp_path):
    (tmp_path / "skips.py").write_text("import pytest\npytest.importorskip('not_installed')")
    folder = small(team, endpoint, tmp_path)
    assert run(folder, GOLDSMITH_APPLICATION="skips:answer", **UNVERIFIED).failures == ["STOPPED"]


@pytest.mark.parametrize("scope", [pytest.param("all", marks=pytest.mark.slow), "merge"])
def test_a_judge_that_has_drifted_records_no_baseline(team, endpoint, tmp_path, scope):
    folder = small(team, endpoint, tmp_path)
    endpoint.answer = lambda prompt: 9
    result = run(folder, "broken", CI="", GOLDSMITH_SCOPE=scope, **UNVERIFIED)
    assert (result.failures, "passes 4 of 4 bad" in result.summary) == (["THE JUDGE DRIFTED"], True)
    assert not (folder / "baseline.json").exists()


@pytest.mark.slow
def test_a_judge_that_could_not_be_checked_records_no_baseline(team, endpoint, tmp_path):
    folder = small(team, endpoint, tmp_path, on_judge_error="open")
    endpoint.answer = lambda prompt: Reply(status=401) if "reply 1" in prompt else 9
    assert "NO BASELINE was recorded" in run(folder, "good", CI="", **UNVERIFIED).summary
    assert not (folder / "baseline.json").exists()


@pytest.mark.parametrize(
    ("threshold", "application", "failure"),
    [(0.95, "good", "CANNOT SEE A DROP"), (0, "broken", "CANNOT JUDGE"), (0.1, "", "CANNOT JUDGE")],
)
@pytest.mark.slow
def test_a_threshold_that_fails_or_passes_everything_fails_and_records_no_baseline(
    team, endpoint, tmp_path, threshold, application, failure
):
    folder = small(team, endpoint, tmp_path, threshold)
    assert run(folder, application, CI="", **UNVERIFIED).failures == [failure]
    assert not (folder / "baseline.json").exists()


def test_a_stated_baseline_too_low_to_fall_below_fails(team, endpoint, tmp_path):
    folder = small(team, endpoint, tmp_path, baseline=0.1)
    assert run(folder, "broken", **MERGE, **UNVERIFIED).failures == ["CANNOT SEE A DROP"]


@pytest.mark.slow
def test_goldens_that_could_show_no_drop_give_way_to_a_baseline_that_can(team, endpoint, tmp_path):
    policy_on(endpoint)
    with_gold(team, judge := geval(team), [True] + [False] * 5)
    calibrated(team, "helper", threshold=0.5)
    folder = exported(judge, tmp_path / "evals")
    assert run(folder, "good", **UNVERIFIED).failures == ["CANNOT SEE A DROP"]
    assert run(folder, "good", CI="", **UNVERIFIED).failures == []
    assert run(folder, "broken", **UNVERIFIED).failures == ["QUALITY DROPPED"]


def test_a_crash_fails_its_input_and_is_named(team, endpoint, tmp_path):
    folder = small(team, endpoint, tmp_path)
    one = run(folder, "crashes_at_5", **MERGE, **UNVERIFIED)
    assert (one.failures, "passes 11 of 12 answers" in one.summary) == ([], True)
    assert "- c5: KeyError in my_app.py, line" in one.log
    every = run(folder, "crashes", CI="", **MERGE, **UNVERIFIED)
    assert (every.failures, "Crash:  RuntimeError" in every.log) == (["QUALITY DROPPED"], True)
    assert not (folder / "baseline.json").exists()


def with_regression_golden(team, endpoint, folder, acceptable, score):
    judge = ready(team, endpoint.url)
    with_gold(team, judge, [acceptable], scores=(score, score), split="monitor", batch="may")
    set_regression_golden(make_release(judge, None), "c37", None, keep=True)
    return exported(judge, folder / "evals", merge_gate=["c1", "c2", "c3", "c4", "c5"])


@pytest.mark.parametrize("score", [pytest.param(0.1, marks=pytest.mark.slow), 0.9])
@pytest.mark.slow
def test_a_regression_golden_that_fails_every_try_fails_the_test(team, endpoint, tmp_path, score):
    folder = with_regression_golden(team, endpoint, tmp_path, False, score)
    result = run(folder, "bad_at_37", **MERGE)
    assert result.failures == ["REGRESSION"]
    assert "REGRESSION: on all 18 tries, c37 failed." in result.summary
    assert ("what it gets wrong: c37." in (folder / "README.md").read_text()) == (score == 0.9)
    fifth = iter([1, 1, 1, 1, 9])
    endpoint.answer = lambda prompt: next(fifth, 1) if "Question 37" in prompt else 9
    assert run(folder, "good", **MERGE).failures == []


@pytest.mark.slow
def test_a_regression_golden_that_the_judge_fails_wrongly_counts_once_it_has_passed(
    team, endpoint, tmp_path
):
    folder = with_regression_golden(team, endpoint, tmp_path, True, 0.1)
    result = run(folder, "bad_at_37", **MERGE)
    assert (result.failures, "NOT GUARDED" in result.log) == ([], True)
    assert "BASELINE RECORDED" in run(folder, "good", CI="", **MERGE).log
    assert run(folder, "bad_at_37", **MERGE).failures == ["REGRESSION"]


@pytest.mark.slow
def test_in_parallel_it_gives_the_same_result_and_records_no_bad_baseline(team, endpoint, tmp_path):
    folder = small(team, endpoint, tmp_path)
    (tmp_path / "my_app.py").write_text(APPLICATIONS)
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = -n 2 -p xdist.plugin")
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "GOLDSMITH_APPLICATION": "my_app:broken"}
    env |= {"PATH": os.environ["PATH"], **UNVERIFIED}
    command = [sys.executable, "-m", "pytest", folder]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (done.returncode, "2 workers" in done.stdout) == (1, True)
    assert "release 1: FAILED" in done.stderr
    assert "FAILED\n\n```text\nQUALITY DROPPED" in (folder / "last-run.md").read_text()
    assert not (folder / "baseline.json").exists()


@pytest.mark.slow
def test_an_application_that_outdoes_a_curated_mix_is_held_to_its_own_rate(
    team, endpoint, tmp_path
):
    judge = ready(team, endpoint.url)
    with_gold(team, judge, [False] * 10)
    calibrated(team, "helper", check=True, **LOOSE)
    folder = exported(judge, tmp_path / "evals")
    assert run(folder, "good").failures == ["BASELINE TOO LOW"]
    assert not (folder / "baseline.json").exists()
    first = run(folder, "good", CI="")
    assert (first.failures, "BASELINE RECORDED" in first.log) == ([], True)
    assert json.loads((folder / "baseline.json").read_text())["passed"]["c1"] == [5, 5]
    assert "This run took 46 answers" in run(folder, "good").log
    worse = run(folder, "worse", GITHUB_STEP_SUMMARY=str(tmp_path / "step"))
    assert worse.failures == ["QUALITY DROPPED"]
    assert "62 of 92 answers (67%), against a baseline of 100%" in worse.log
    assert (tmp_path / "step").read_text().strip() == worse.summary.strip()
    assert worse.summary.splitlines()[:10] == [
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
    assert "catches a fall of 14 points" in worse.summary
    assert gate(folder).problems == []
