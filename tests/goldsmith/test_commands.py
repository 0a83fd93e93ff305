import json
import socket
import subprocess
import sys

import httpx2
import psutil
import pytest

from goldsmith.cli import COMMANDS
from tests.commands import attempt, run
from tests.operating import until


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "manage"])
def test_every_command_has_help(name):
    assert "Usage:" in attempt(name, "--help").stdout


def test_a_refusal_is_status_1_and_wrong_usage_is_2(db):
    refused = attempt("round", "list", "nowhere", "--json")
    assert (refused.exit_code, attempt("round", "open").exit_code) == (1, 2)
    assert "no project nowhere" in refused.stderr
    assert "no project nowhere" in json.loads(refused.stdout)["error"]


def test_cases_are_labelled_and_ruled_on_from_the_command_line(team):
    team.add_case()
    assert run("round", "open", "support", "--rubric", "helpful")["cases"] == 1
    for member, band in [(team.first, "weak"), (team.second, "good")]:
        who = ["--as", member.user.email]
        run("desk", "label", run("desk", "next", "support", *who)["id"], band, *who)
    [dispute] = run("dispute", "list", "support")["results"]
    assert "weak" in attempt("dispute", "show", "support", dispute["id"]).stdout
    ruling = ["--band", "good", "--cause", "rubric", "--reason", "So."]
    ruled = attempt("dispute", "rule", "support", dispute["id"], *ruling)
    assert ruled.stdout == "Ruled c1 good.\n"
    assert run("verify")["ok"]


def test_help_starts_no_django():
    command = [sys.executable, "-X", "importtime", "-m", "goldsmith", "-h"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert ("click" in done.stderr, "django" in done.stderr) == (True, False)


@pytest.mark.slow
def test_serve_prints_a_set_up_link_and_ctrl_c_stops_everything(installation):
    with installation.serving() as server:
        [link] = server["links"].values()
        assert "first account" in httpx2.get(link).text
        assert httpx2.get(f"{server['url']}static/goldsmith.css").status_code == 200
        started = until(
            lambda: [
                p for p in psutil.Process().children(recursive=True) if "--embedded" in p.cmdline()
            ]
        )
    assert not any(process.is_running() for process in started)


@pytest.mark.slow
def test_a_port_that_is_taken_is_named(installation):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = installation.attempt("serve", "--port", taken.getsockname()[1])
    assert (refused.returncode, "another --port" in refused.stderr) == (1, True)
