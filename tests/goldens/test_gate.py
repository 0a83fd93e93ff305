import json
import re
import shutil
import subprocess
import sys
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from goldens.gate import gate
from tests.goldens.released import exported, ready

EDITS = [
    ("judge.json", "answers the input", "is long", "judge.json was edited: steps."),
    ("judge.json", '"small"', '"large"', "judge.json was edited: model."),
    ("judge.json", r'"threshold": [\d.]+', '"threshold": 0.1', "judge.json was edited: threshold."),
    (
        "contract.yaml",
        r"\nthreshold: [\d.]+",
        "\nthreshold: 0.1",
        "contract.yaml was edited: threshold.",
    ),
    ("contract.yaml", "model: small", "model: large", "contract.yaml was edited: judge_policy."),
    (
        "contract.yaml",
        "max_age_days: 90",
        "max_age_days: [",
        "contract.yaml was edited, and can no longer",
    ),
    ("goldens.json", "Faulty", "Fine", "goldens.json was edited."),
    ("test_helper.py", "if summary.failures", "if False", "test_helper.py was edited."),
    ("goldsmith_judge/chance.py", "= 0.01", "= 0", "goldsmith_judge/chance.py was edited."),
    ("release.lock", '"report.html"', '"other.html"', "release.lock was edited."),
]


@pytest.fixture
def folder(team, tmp_path):
    return exported(ready(team), tmp_path / "release")


def test_each_edit_fails_the_gate_with_its_own_message(folder, tmp_path):
    assert gate(folder).problems == []
    for number, (name, old, new, message) in enumerate(EDITS):
        copy = shutil.copytree(folder, tmp_path / str(number))
        (copy / name).write_text(re.sub(old, new, (copy / name).read_text(), count=1))
        [problem] = gate(copy).problems
        assert problem.startswith(message)


def test_a_missing_file_or_folder_is_named(folder, tmp_path):
    (folder / "goldens.json").unlink()
    assert "goldens.json is missing" in gate(folder).problems[0]
    assert "is not a release" in gate(tmp_path / "nowhere").problems[0]
    assert "is not a release" in gate(folder / "contract.yaml").problems[0]


def test_windows_line_ends_are_no_edit(folder):
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert gate(folder).problems == []


def test_another_deepeval_fails(folder, tmp_path, monkeypatch):
    (other := tmp_path / "site/deepeval-9.0.dist-info").mkdir(parents=True)
    (other / "METADATA").write_text("Name: deepeval\nVersion: 9.0\n")
    monkeypatch.syspath_prepend(other.parent)
    assert "the installed one is 9.0" in gate(folder).problems[0]


def test_it_is_good_for_as_long_as_the_contract_says(folder):
    with time_machine.travel(timezone.now() + timedelta(days=89)) as clock:
        assert gate(folder).problems == []
        clock.shift(timedelta(days=3))
        assert "too old" in gate(folder).problems[0]


def test_an_unverified_release_passes_only_when_allowed(team, tmp_path):
    folder = exported(ready(team, check=False), tmp_path)
    assert "not verified" in gate(folder).problems[0]
    assert gate(folder, allow_unverified=True).problems == []


def test_the_command_prints_the_bounds_and_starts_no_django(folder, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "goldsmith", "gate", folder]
    env = {"GOLDSMITH_HOME": str(tmp_path / "home")}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode, "passes at most" in done.stdout) == (0, True)
    assert "django" not in done.stderr
    assert not (tmp_path / "home").exists()
    (folder / "report.html").write_text("")
    failed = subprocess.run([*command, "--json"], env=env, capture_output=True, text=True)
    assert (failed.returncode, json.loads(failed.stdout)["ok"]) == (1, False)
