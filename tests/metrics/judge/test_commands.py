"""The command line, with real Celery workers on whichever broker the tests have."""

import json
import signal
import subprocess

import psutil
import pytest

from tests.endpoint import Endpoint, scored
from tests.operating import JUDGE, running, set_up, until


@pytest.mark.slow
@pytest.mark.both_engines
def test_a_run_that_waits_needs_no_server_and_a_second_costs_nothing(installation, tmp_path):
    with Endpoint(lambda prompt: 85 if "Reply 3." in prompt else 7) as endpoint:
        set_up(installation, tmp_path, endpoint, 6)
        first = installation.run("judge", "run", "p", "--judge", "j", "--repeats", 2, "--wait")
        assert (first["scored"], first["unscored"], first["cached"]) == (10, 2, 0)
        assert first["causes"] == {"score out of range": 2}
        endpoint.answer = lambda prompt: 7
        second = installation.run("judge", "run", "p", "--judge", "j", "--wait")
    assert (second["scored"], second["unscored"], second["cached"]) == (0, 1, 5)
    assert len(endpoint.requests) == 12


@pytest.mark.slow
def test_criteria_are_drafted_once(installation, tmp_path):
    with Endpoint(lambda prompt: {"steps": ["Read the input and the reply."]}) as endpoint:
        set_up(installation, tmp_path, endpoint, 1)
        file = tmp_path / "criteria.yaml"
        file.write_text(json.dumps({**JUDGE, "id": "k", "steps": None, "criteria": "Helpful?"}))
        added = [installation.run("judge", "add", "p", file) for _ in range(2)]
    assert added[0] == added[1]
    assert added[0]["steps"] == ["Read the input and the reply."]
    assert len(endpoint.requests) == 1


@pytest.mark.slow
def test_ctrl_c_cancels_the_run_and_leaves_no_process(installation, tmp_path):
    with Endpoint(lambda prompt: scored(7, delay=600)) as endpoint:
        set_up(installation, tmp_path, endpoint, 3)
        command = "judge", "run", "p", "--judge", "j", "--wait"
        with running(installation, *command, stderr=subprocess.PIPE) as waiting:
            until(lambda: endpoint.in_flight == 3)
            children = psutil.Process(waiting.pid).children(recursive=True)
            waiting.send_signal(signal.SIGINT)
            assert b"judge resume p 1" in waiting.communicate(timeout=60)[1]
    assert children
    assert not any(child.is_running() for child in children)
    assert installation.run("judge", "status", "p", 1)["state"] == "cancelled"
