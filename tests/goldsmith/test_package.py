"""Goldsmith installed outside the checkout runs the main job on the demo."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx2
import pytest

from tests.endpoint import Endpoint
from tests.installation import Installation

ROOT = Path(__file__).parents[2]
RUBRIC = "support-resolution"

pytestmark = pytest.mark.installs


def uv(*arguments):
    if not shutil.which("uv"):
        pytest.skip("needs uv on PATH")
    subprocess.run(["uv", "-q", *map(str, arguments)], cwd=ROOT, check=True)


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder)
    [built] = folder.glob("*.whl")
    with zipfile.ZipFile(built) as archive:
        assert not {name.split("/")[0] for name in archive.namelist()} & {"tests", "templates"}
    return built


def test_the_git_address_installs_the_same_files_as_the_wheel(tmp_path):
    """So the main job below stands for both. It fails while a new file is not committed."""
    source, site = f"goldsmith @ git+{ROOT.as_uri()}", tmp_path / "site"
    uv("pip", "install", "--python", sys.executable, "--no-deps", "--target", site, source)
    with zipfile.ZipFile(wheel(tmp_path / "dist")) as archive:
        assert [name for name in archive.namelist() if not (site / name).exists()] == []


class Installed(Installation):
    def command(self, *arguments):
        return [str(self.home.parent / "env/bin/goldsmith"), *map(str, arguments)]


def test_an_installed_goldsmith_runs_the_main_job(tmp_path, monkeypatch):
    uv("venv", "--python", sys.executable, tmp_path / "env")
    uv("pip", "install", "--python", tmp_path / "env", wheel(tmp_path / "dist"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    installed = Installed(tmp_path / "home", {"DATABASE_URL": "", "REDIS_URL": ""})
    with installed.serving("--demo") as server, Endpoint() as endpoint:
        with httpx2.Client(follow_redirects=True) as browser:
            home = browser.get(next(iter(server["links"].values())))
            assert "Go to the desk" in home.text
            assert "Acceptable from here" in browser.get(f"{home.url}desk/").text
            assert browser.get(f"{server['url']}static/desk/keys.js").status_code == 200
        project = home.url.path.split("/")[2]
        model = ["--provider", "openai", "--model", "small", "--base-url", endpoint.url]
        installed.run("policy", "add", "house", *model)
        scored = installed.run("judge", "run", project, "--judge", "support-geval", "--wait")
        assert scored["scored"] == len(endpoint.prompts) == 100
        assert installed.run("agreement", project, "--rubric", RUBRIC)["humans"]["percent"]["value"]
        installed.run("export", "gold", project, "--out", "gold.json")
    assert len(json.loads((tmp_path / "gold.json").read_text())) > 80
