"""Runs the commands of docs/ci.md, the last of them in a new environment with DeepEval alone."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import yaml

from metrics.judge.models import Policy
from tests.commands import run
from tests.endpoint import Endpoint, Reply
from tests.goldens.released import exported, ready

DOCS = Path(__file__).parents[2] / "docs"
GUIDE = (DOCS / "ci.md").read_text().partition("## From files to a verified judge")[2]
CASES = 240
SECRET = "${{ secrets.HOUSE_KEY }}"
LEFT_OUT = ("PYTHONPATH", "VIRTUAL_ENV", "CI", "GITHUB_STEP_SUMMARY", "PYTEST_XDIST_WORKER")
APPLICATION = """
import os
def reply_to(message):
    number = int(message.split()[1])
    spoiled = number % 2 == 0 or (os.environ.get("WORSE") and number % 4 == 1)
    return f"{'Faulty' if spoiled else 'Sound'} reply {number}, für Sie"
"""
LOAD = """
import json, sys
from deepeval.dataset import EvaluationDataset
dataset = EvaluationDataset()
dataset.add_goldens_from_json_file(sys.argv[1])
print(json.dumps([golden.model_dump(exclude_none=True) for golden in dataset.goldens]))
"""
TOOL = {"name": "look_up", "input_parameters": {"order": 7, "by": "ü"}, "output": {"ok": True}}
RICH = [
    {"input": "007", "actual_output": "שלום\n", "context": ["a|b", ""], "tools_called": [TOOL]},
    {
        "turns": [
            {"role": "user", "content": "你好"},
            {"role": "assistant", "content": "Hi", "tools_called": [TOOL]},
        ]
    },
]


def blocks(language, text=GUIDE):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


class Fallible:
    """Wrong on one case in 25, another one each time it is asked; now and then down."""

    def __init__(self):
        self.asked, self.stumbles, self.stumbled = Counter(), False, set()

    def __call__(self, prompt):
        number = int(re.search(r"Question (\d+)", prompt)[1])
        if self.stumbles and number % 41 == 0 and number not in self.stumbled:
            self.stumbled.add(number)
            return Reply(status=500)
        self.asked[number] += 1
        is_wrong = number % 25 == 7 * self.asked[number] % 25
        return 8 if ("Sound" in prompt) != is_wrong else 3


def write_inputs(folder):
    def table(name, rows):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)

    replies = [f"{'Sound' if n % 2 else 'Faulty'} reply {n}, für Sie" for n in range(CASES)]
    cases = [[n, f"Question {n}", reply, "Refunds take 5 days."] for n, reply in enumerate(replies)]
    cases = [[*row, "tune" if n < CASES / 2 else "held-out"] for n, row in enumerate(cases)]
    table("cases.csv", [["id", "input", "actual_output", "retrieval_context", "split"], *cases])
    labels = [[n, who, "resolved" if n % 2 else "harmful"] for n in range(CASES) for who in "ab"]
    table("labels.csv", [["case", "reviewer", "label"], *labels])
    (folder / "rubric.yaml").write_text(blocks("yaml", (DOCS / "rubrics.md").read_text())[0])
    (folder / "judge.yaml").write_text(blocks("yaml")[0])
    (folder / "my_app.py").write_text(APPLICATION)
    (folder / "evals_app.py").write_text(blocks("python")[0])


def released_goldens(folder, content):
    """Of a project whose two cases have this content."""
    fields = ["turns"] if "turns" in content else ["input"]
    rubric = yaml.safe_load((folder / "rubric.yaml").read_text()) | {"fields": fields}
    inputs = {
        "rubric": rubric,
        "cases": [content | {"id": "a"}, content | {"id": "b"}],
        "labels": [
            {"case": c, "reviewer": r, "label": b} for c, b in [("a", 1), ("b", 9)] for r in "xy"
        ],
        "scores": [{"case": "a", "score": 0.1}, {"case": "b", "score": 0.9}],
    }
    for name, data in inputs.items():
        (folder / f"{name}.json").write_text(json.dumps(data))
    slug, under = fields[0], ["--rubric", rubric["id"]]
    run("project", "create", slug, "--held-out", "0")
    run("rubric", "add", slug, folder / "rubric.json")
    run("import", "cases", slug, folder / "cases.json")
    run("import", "labels", slug, folder / "labels.json", *under)
    run("import", "scores", slug, folder / "scores.json", *under, "--judge", "j")
    run("calibrate", slug, "--judge", "j")
    run("release", slug, "--judge", "j", "--out", folder / slug)
    return folder / slug / "goldens.json"


def holds(loaded, given):
    """Whether all that was given is there unchanged. DeepEval adds defaults of its own."""
    if isinstance(given, dict):
        return all(holds(loaded[key], value) for key, value in given.items())
    return (
        len(loaded) == len(given) and all(map(holds, loaded, given))
        if isinstance(given, list)
        else loaded == given
    )


@pytest.mark.installs
def test_from_a_file_of_cases_to_a_gated_pull_request(db, installation, tmp_path):
    write_inputs(tmp_path)
    *in_goldsmith, install, in_ci = blocks("sh")
    env = {k: v for k, v in installation.env.items() if k not in LEFT_OUT}
    env |= {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "UV_PYTHON": sys.executable,
    }

    def shell(script, **more):
        command = ["bash", "-ec", script]
        return subprocess.run(command, cwd=tmp_path, env=env | more, capture_output=True, text=True)

    with Endpoint(judge := Fallible()) as endpoint:
        done = shell("\n".join(in_goldsmith), MODEL="small", MODEL_URL=endpoint.url)
        assert done.returncode == 0, done.stdout + done.stderr
        del env["UV_PYTHON"]
        assert shell(install).returncode == 0
        assert shell(".judge/bin/python -c 'import django'").returncode == 1
        calibrated_on, judge.stumbles = set(endpoint.prompts), True
        endpoint.requests.clear()
        unchanged = shell(in_ci)
        assert unchanged.returncode == 0, unchanged.stdout[-3000:]
        assert set(endpoint.prompts) == calibrated_on
        assert "No test cases found" not in unchanged.stdout
        assert "BASELINE RECORDED" in unchanged.stdout
        assert unchanged.stdout.splitlines()[-1].startswith("This run took")
        # An application may pin an openai that is built on another HTTP library.
        assert shell("uv pip install --python .judge openai==1.109.1").returncode == 0
        worse = shell(in_ci, WORSE="1")
    assert (worse.returncode, "QUALITY DROPPED" in worse.stdout) == (1, True)
    assert "THE JUDGE DRIFTED" not in worse.stdout

    for content in RICH:
        load = [
            tmp_path / ".judge/bin/python",
            "-c",
            LOAD,
            released_goldens(tmp_path, content),
        ]
        loaded = subprocess.check_output(
            load, cwd=tmp_path, env={"DEEPEVAL_TELEMETRY_OPT_OUT": "1"}
        )
        assert holds(json.loads(loaded), [content, content])


@pytest.mark.slow
@pytest.mark.parametrize("verified", [True, False])
def test_the_folders_workflow_passes_actionlint(team, tmp_path, verified):
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint on PATH")
    judge = ready(team, check=verified, **({"url": "https://llm.example/v1"} if verified else {}))
    Policy.objects.update(key_env="HOUSE_KEY" if verified else "")
    workflow = exported(judge, tmp_path) / "workflow.yml"
    linted = subprocess.run(["actionlint", workflow], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout
    job = yaml.safe_load(workflow.read_text())["jobs"]["judge"]
    assert "GOLDSMITH_ALLOW_UNVERIFIED" not in job["env"]
    assert job["steps"][-1]["env"].get("HOUSE_KEY") == (SECRET if verified else None)
