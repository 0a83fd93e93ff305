"""A team's own function, from registering it to its scores."""

import subprocess

import pytest
from django.urls import reverse

from goldsmith_core.errors import Refused
from metrics.diagnostics.other_models.trials import on_models
from metrics.judge.judges import add_judge, completed
from metrics.judge.models import Policy
from metrics.judge.own_metrics import register_metric
from metrics.runs.runs import start_run
from tests.endpoint import Endpoint
from tests.judging import work
from tests.operating import set_up

RESULTS = {
    "True": (1, ""),
    "(False, 'Rude')": (0, "Rude"),
    "{'score': 0.25, 'reason': 'Meh'}": (0.25, "Meh"),
    "'PASS'": (1, ""),
    "'good'": (0.7, ""),
    "4": (None, "asked for 0 to 1, got 4"),
    "float('nan')": (None, "asked for 0 to 1, got nan"),
    "None": (None, "it returned null"),
    "'not pass'": (None, 'it returned "not pass"'),
    "{}['x']": (None, "KeyError in grade, line 8: 'x'"),
}


@pytest.fixture
def registered(team, tmp_path, monkeypatch):
    def register(source, **written):
        (tmp_path / "metrics.py").write_text(source)
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path)
            register_metric("own", "metrics:grade")
        return add_judge(team.project, completed(team.project, {"metric": "own"} | written))

    return register


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.slow
def test_what_it_returns_is_scored_or_named_as_an_error(team, transactional_db, registered, kind):
    results = ", ".join(f"lambda: {code}" for code in RESULTS)
    source = f"""import metrics
results = [{results}]
{kind} grade(question, *, actual_output, slices=None):
    print("noise")
    assert slices is None
    if int(question) < 9:
        return metrics.results[int(question)]()
    return {{}}['x']
"""
    for number in range(len(RESULTS)):
        team.add_case(input=str(number), actual_output="Yes", slices={"language": "en"})
    run = work(start_run(registered(source), budget=1))
    assert list(run.scores.order_by("case").values_list("value", "reason")) == [*RESULTS.values()]
    assert (run.state, Policy.objects.count()) == ("done", 0)
    for name in ("judge", "judge-report", "edit-judge", "judge-plan", "judge-diagnostics"):
        assert (
            team.pages(team.lead).get(reverse(name, args=["support", run.judge])).status_code == 200
        )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def grade(answer, slices): pass", "needs slices"),
        ("def grade(answer, /): pass", "needs answer"),
        ("def grade(): pass", "takes no field"),
        ("def grade(answer, expected_output): pass", "takes expected_output, which the rubric"),
        ("grade = 3", "cannot be loaded"),
        ("raise SystemExit", "cannot be loaded"),
    ],
)
def test_a_wrong_signature_is_refused_at_once(registered, source, message):
    with pytest.raises(Refused, match=message):
        registered(source)


def test_it_cannot_be_tried_on_other_models(team, endpoint, registered):
    with pytest.raises(Refused, match="no model that Goldsmith calls"):
        on_models(registered("def grade(answer): return True"), ["house"])


def test_a_run_fails_once_the_source_has_changed(team, transactional_db, registered, tmp_path):
    team.add_cases(2)
    judge = registered("def grade(**fields): return len(fields) + 1", scale=[1, 5])
    queued = start_run(judge)
    (tmp_path / "metrics.py").write_text("def grade(**fields): return 5")
    assert "the source of metrics:grade has changed" in work(queued).why
    assert not queued.scores.exists()
    with pytest.raises(Refused, match="judge register own metrics:grade"):
        start_run(judge)
    again = registered("def grade(**fields): return len(fields) + 2", scale=[1, 5])
    assert (again.version, work(start_run(again)).scores.first().value) == (2, 0.75)


@pytest.mark.parametrize("body", ["raise ConnectionError('FAIL')", "__import__('os')._exit(1)"])
def test_a_fault_leaves_the_case_to_be_scored(team, endpoint, registered, body):
    team.add_case()
    run = work(start_run(registered(f"def grade(answer): {body}")))
    assert (run.state, run.unscored, run.failed, "FAIL" in run.why) == ("stopped", 0, 1, False)


@pytest.mark.slow
def test_a_function_and_prompts_run_together_from_the_command_line(installation, tmp_path):
    for name in "ab":
        written = f"id: {name}\nprompt: '{name} {{answer}}'\nchoices: {{PASS: 1, FAIL: 0}}"
        (tmp_path / f"{name}.yaml").write_text(written)
    with Endpoint(lambda prompt: "Hm." if prompt == "b Reply 0." else "PASS") as endpoint:
        set_up(installation, tmp_path, endpoint, 2)
        (tmp_path / "metrics.py").write_text("def grade(answer):\n    return '1' in answer\n")
        register = "judge", "register", "own", "metrics:grade", "--project", "p"
        program = [installation.command()[0], "-P", "-m", "goldsmith", *register]
        subprocess.run(program, env=installation.env, cwd=tmp_path, check=True)
        run = [*program[:4], "judge", "run", "p", "--judge=own", "--sample=1", "--wait"]
        subprocess.run(run, env=installation.env, cwd=tmp_path, check=True, timeout=120)
        added = installation.run("judge", "add", "p", tmp_path / "a.yaml", tmp_path / "b.yaml")
        ran = installation.run(
            "judge", "run", "p", "--judge=a", "--judge=b", "--judge=own", "--wait"
        )
    assert [each["id"] for each in added["judges"]] == ["a", "b"]
    assert [(run["scored"], run["unscored"]) for run in ran["runs"]] == [(2, 0), (1, 1), (1, 0)]
    assert ran["runs"][1]["unclear"]["replies"] == [{"case": "c0", "reply": "Hm."}]
