import json
import socket
import subprocess
import sys

import httpx2
import psutil
import pytest
from click.testing import CliRunner

from goldsmith.cli import COMMANDS, main
from tests.operating import until


@pytest.fixture
def run(db, monkeypatch):
    """A command in this process."""
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")
    monkeypatch.setattr("goldsmith.cli._start_django", lambda: None)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)))


def answer(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "manage"])
def test_every_command_has_help(run, name):
    assert "Usage:" in run(name, "--help").stdout


def test_a_refusal_is_status_1_and_wrong_usage_is_2(run):
    refused = run("round", "list", "nowhere", "--json")
    assert (refused.exit_code, run("round", "open").exit_code) == (1, 2)
    assert "no project nowhere" in refused.stderr
    assert "no project nowhere" in json.loads(refused.stdout)["error"]


def test_cases_are_labelled_and_ruled_on_from_the_command_line(run, team):
    team.add_case()
    assert answer(run("round", "open", "support", "--rubric", "helpful", "--json"))["cases"] == 1
    for member, band in [(team.first, "weak"), (team.second, "good")]:
        who = ["--as", member.user.email]
        key = answer(run("desk", "next", "support", *who, "--json"))["id"]
        answer(run("desk", "label", key, band, *who, "--json"))
    [dispute] = answer(run("dispute", "list", "support", "--json"))["results"]
    assert "weak" in run("dispute", "show", "support", dispute["id"]).stdout
    ruling = ["--band", "good", "--cause", "rubric", "--reason", "So."]
    assert run("dispute", "rule", "support", dispute["id"], *ruling).stdout == "Ruled c1 good.\n"
    assert answer(run("verify", "--json"))["ok"]


def test_help_starts_no_django_and_the_web_imports_no_deepeval(installation):
    def modules(code):
        script = f"import sys\n{code}\nprint(*sys.modules)"
        return subprocess.check_output(
            [sys.executable, "-c", script], env=installation.env, text=True
        ).split()

    assert "django" not in modules(
        "from goldsmith.cli import main\nmain(['-h'], standalone_mode=False)"
    )
    web = modules("import goldsmith.wsgi, goldsmith.urls")
    assert ("rest_framework" in web, "deepeval" in web) == (True, False)


@pytest.mark.slow
def test_serve_prints_a_set_up_link_and_ctrl_c_stops_everything(installation):
    with installation.serving() as server:
        [link] = server["links"].values()
        assert "first lead" in httpx2.get(link).text
        assert httpx2.get(f"{server['url']}static/goldsmith.css").status_code == 200
        started = until(
            lambda: [
                p for p in psutil.Process().children(recursive=True) if "--embedded" in p.cmdline()
            ]
        )
    assert not any(process.is_running() for process in started)


def test_a_port_that_is_taken_is_named(installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = installation.attempt("serve", "--port", taken.getsockname()[1])
    assert (refused.returncode, "another --port" in refused.stderr) == (1, True)
