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
from django.conf import settings
from django.utils import timezone

from metrics.runs.models import Lease
from tests.commands import attempt, run
from tests.endpoint import Endpoint, Reply, scored
from tests.installation import Installation
from tests.judging import geval, policy_on
from tests.operating import running, until

CASES, CALLS = 80, 6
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
        number = int(re.search(r"Reply (\d+)", prompt)[1])
        with self.lock:
            self.asked[number] += 1
            replies = fate(number)[0]
            return replies[min(self.asked[number], len(replies)) - 1]


@pytest.fixture
def processes(transactional_db):
    """Starts real processes on the test's own database and broker."""
    return Installation(settings.HOME, {})


def start_run(team, endpoint, cases, **policy):
    team.add_cases(cases)
    policy_on(endpoint, **policy)
    geval(team)
    run("judge", "run", "support", "--judge", "helper")


def let_the_leases_run_out():
    """In place of the 15 seconds after which a silent worker's cases go to others."""
    Lease.objects.update(until=timezone.now())


def empty_the_broker(installation):
    if address := installation.env["REDIS_URL"]:
        redis.Redis.from_url(address).flushdb()
    for message in installation.home.glob("queue/*.msg"):
        message.unlink(missing_ok=True)


@pytest.mark.slow
@pytest.mark.both_engines
def test_three_kills_and_a_lost_broker_leave_one_outcome_a_case(processes, team):
    unruly = Unruly()
    with Endpoint(unruly) as endpoint, running(processes, "beat"):
        start_run(team, endpoint, CASES, concurrency=32, timeout=2)
        for reached in (15, 30, 45):
            with running(processes, "worker", "--calls", CALLS) as worker:
                until(lambda reached=reached: len(unruly.asked) >= reached)
                worker.kill()
            empty_the_broker(processes)
            let_the_leases_run_out()
        with running(processes, "worker", "--calls", CALLS):
            until(lambda: len(unruly.asked) == CASES)
            ended = json.loads(attempt("judge", "status", "support", 1, "--wait", "--json").stdout)
    rows = run("judge", "scores", "support", "--judge", "helper")["results"]
    assert len(rows) == ended["scored"] + ended["unscored"] == CASES - ended["to_be_scored"]
    assert (ended["state"], set(ended["faults"])) == ("stopped", {"server error", "timeout"})
    outcomes = {row["case"]: row["cause"] or row["score"] for row in rows}
    assert outcomes == {f"c{n}": fate(n)[1] for n in range(1, CASES + 1) if fate(n)[1]}
    repeated = sum(times - 1 for number, times in unruly.asked.items() if fate(number) == USUAL)
    assert repeated <= 3 * 2 * CALLS
    assert run("verify")["ok"]


@pytest.mark.slow
def test_serve_replaces_a_dead_worker_and_ctrl_c_stops_everything(processes, team):
    with (
        Endpoint(lambda prompt: scored(8, delay=600)) as endpoint,
        running(processes, "serve", "--port", 0, stdout=subprocess.DEVNULL) as server,
    ):
        start_run(team, endpoint, 4)
        until(lambda: len(endpoint.requests) == 4)
        [first] = psutil.Process(server.pid).children()
        first.kill()
        until(lambda: not first.is_running())
        let_the_leases_run_out()
        until(lambda: len(endpoint.requests) == 8)
        [second] = psutil.Process(server.pid).children()
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0
    assert not second.is_running()
