"""What a release's folder needs of a team's repository and CI."""

import subprocess
import sys

import pytest
import yaml
from setuptools.discovery import FlatLayoutPackageFinder

from goldens.release_folder.archive import unpacked
from goldens.release_folder.cautions import private_hosts
from goldens.releases.making import make_release
from tests.commands import attempt
from tests.goldens.released import ready


@pytest.mark.slow
def test_the_usual_folder_is_no_part_of_a_projects_packages_or_tests(team, tmp_path, monkeypatch):
    ready(team)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_app").mkdir()
    (tmp_path / "my_app/test_own.py").write_text("def test_own(): pass")
    said = attempt("release", "support", "--judge", "helper").stdout
    assert "self-hosted runner" in " ".join(said.split())
    assert ".evals/helper/test_helper.py" in (tmp_path / ".evals/helper/README.md").read_text()
    assert FlatLayoutPackageFinder.find(str(tmp_path)) == ["my_app"]
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert b"1 passed in" in subprocess.check_output([sys.executable, "-m", "pytest"], env=env)


@pytest.mark.parametrize(
    ("url", "runner"),
    [("http://127.0.0.1:9/v1", "self-hosted"), ("https://llm.example/v1", "ubuntu-latest")],
)
def test_the_workflow_has_a_runner_that_reaches_the_judge_and_a_place_for_keys(team, url, runner):
    release = make_release(ready(team, url), None)
    workflow = unpacked(release.whole_archive())["workflow.yml"].decode()
    job = yaml.safe_load(workflow)["jobs"]["judge"]
    assert (job["runs-on"], list(job["steps"][-1]["env"])) == (runner, ["MY_APP_KEY"])
    assert ("a fork" in workflow, "Dependabot" in workflow) == (True, True)
    page = team.pages(team.lead).get("/p/support/releases/helper/1/").text
    assert ("The judge is at 127.0.0.1" in page) == (runner == "self-hosted")


@pytest.mark.parametrize(
    ("provider", "url", "is_private"),
    [
        ("ollama", "", True),
        ("openai", "", False),
        ("openai", "http://[::1]:8000/v1", True),
        ("openai", "http://10.1.2.3/v1", True),
        ("openai", "http://gateway:4000", True),
        ("ollama", "http://host.docker.internal:11434", True),
        ("ollama", "https://ollama.example", False),
    ],
)
def test_a_private_address_is_told_by_its_name(provider, url, is_private):
    member = {"definition": {"model": {"provider": provider, "base_url": url}}}
    assert bool(private_hosts({"members": [member]})) == is_private
