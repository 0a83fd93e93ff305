"""Real workers, killed, on an endpoint that misbehaves."""

import json
import re
import signal
import subprocess
import threading
from collections import Counter

import psutil
import pytest
import redis

from tests.endpoint import Endpoint, Reply, scored
from tests.operating import running, set_up, until

CASES, CALLS = 160, 6
# By a case's number: its replies in turn, the last for ever, and how it must end.
FATES = {
    1: ([Reply(status=429, headers={"Retry-After": "0.2"}), 7], 0.7),
    2: ([Reply(status=500), 3], 0.3),
    3: ([scored(10, delay=600), 5], 0.5),
    4: (['{"score": 9, "reason": "cut'], "broken JSON"),
    5: ([85], "score out of range"),
    6: ([Reply(status=500)], None),  # still to be scored
    7: ([scored(10, delay=600)], None),
}
USUAL = [scored(9, delay=0.2)], 0.9


def fate(number):
    return FATES.get(number % 40, USUAL)


class Unruly:
    def __init__(self):
        self.asked, self.lock = Counter(), threading.Lock()

    def __call__(self, prompt):
        number = int(re.search(r"Reply (\d+)\.", prompt)[1])
        with self.lock:
            self.asked[number] += 1
            replies = fate(number)[0]
            return replies[min(self.asked[number], len(replies)) - 1]


def empty_the_broker(installation):
    if address := installation.env["REDIS_URL"]:
        redis.Redis.from_url(address).flushdb()
    for message in installation.home.glob("queue/*.msg"):
        message.unlink(missing_ok=True)


@pytest.mark.slow
@pytest.mark.both_engines
def test_three_kills_and_a_lost_broker_leave_one_outcome_a_case(installation, tmp_path):
    unruly = Unruly()
    with Endpoint(unruly) as endpoint, running(installation, "beat"):
        set_up(installation, tmp_path, endpoint, CASES, "--concurrency", 32, "--timeout", 2)
        installation.run("judge", "run", "p", "--judge", "j")
        for reached in (20, 50, 80):
            with running(installation, "worker", "--calls", CALLS) as worker:
                until(lambda reached=reached: len(unruly.asked) >= reached)
                worker.kill()
            empty_the_broker(installation)
        with running(installation, "worker", "--calls", CALLS):
            until(lambda: len(unruly.asked) >= 110)
            command = installation.command("judge", "status", "p", 1, "--wait", "--json")
            run = json.loads(
                subprocess.run(command, env=installation.env, stdout=subprocess.PIPE).stdout
            )
    rows = installation.run("judge", "scores", "p", "--judge", "j")["results"]
    assert len(rows) == run["scored"] + run["unscored"] == CASES - run["to_be_scored"]
    assert (run["state"], set(run["faults"])) == ("stopped", {"server error", "timeout"})
    outcomes = {row["case"]: row["cause"] or row["score"] for row in rows}
    assert outcomes == {f"c{number}": fate(number)[1] for number in range(CASES) if fate(number)[1]}
    repeated = sum(times - 1 for number, times in unruly.asked.items() if fate(number) == USUAL)
    assert repeated <= 3 * 2 * CALLS
    assert installation.run("verify")["ok"]


@pytest.mark.slow
def test_serve_replaces_a_dead_worker_and_ctrl_c_stops_everything(installation, tmp_path):
    with Endpoint(lambda prompt: scored(8, delay=600)) as endpoint:
        set_up(installation, tmp_path, endpoint, 4)
        with running(installation, "serve", "--port", 0, stdout=subprocess.DEVNULL) as server:
            installation.run("judge", "run", "p", "--judge", "j")
            until(lambda: len(endpoint.requests) == 4)
            [first] = psutil.Process(server.pid).children()
            first.kill()
            until(lambda: len(endpoint.requests) == 8)
            [second] = psutil.Process(server.pid).children()
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
    assert not second.is_running()
