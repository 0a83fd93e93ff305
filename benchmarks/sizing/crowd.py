"""Many reviewers at the desk of one real web process, over HTTP."""

import json
import subprocess
import sys
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import quantiles

import httpx2
import psutil
from django.conf import settings
from django.db import connection
from django.utils.crypto import get_random_string

from tests.team import Team

SECONDS, AT_ONCE = 45, 16
BACKENDS = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
CSRF = get_random_string(32)


@dataclass
class Seat:
    cookies: str
    page: str = "/p/support/desk/"

    def ask(self, client: httpx2.Client, form: dict[str, str] | None = None) -> str:
        headers = {"Cookie": self.cookies, "X-CSRFToken": CSRF}
        onward = client.request("POST" if form else "GET", self.page, data=form, headers=headers)
        self.page = onward.headers["Location"]
        return client.get(self.page, headers=headers).raise_for_status().text


def _seat(team: Team, n: int) -> Seat:
    session = team.pages(team.add(f"r{n}")).cookies[settings.SESSION_COOKIE_NAME]
    return Seat(f"{session.key}={session.value}; {settings.CSRF_COOKIE_NAME}={CSRF}")


def _label_in_turn(url: str, line: deque[Seat], until: float) -> list[float]:
    waits = []
    with httpx2.Client(base_url=url, timeout=60) as client:
        while (start := time.monotonic()) < until:
            seat = line.popleft()
            seat.ask(client, {"helpful-band": "good"})
            waits.append(time.monotonic() - start)
            line.append(seat)
    return waits


def _busy(pids: list[int]) -> float:
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)


def _crowd(url: str, web: int, line: deque[Seat]) -> dict[str, float]:
    with httpx2.Client(base_url=url) as client, ThreadPoolExecutor(AT_ONCE) as threads:
        list(threads.map(lambda seat: seat.ask(client), line))  # now each holds a case
        database = [pid for [pid] in connection.cursor().execute(BACKENDS)]
        before, until = (_busy([web]), _busy(database)), time.monotonic() + SECONDS
        each = threads.map(lambda _: _label_in_turn(url, line, until), range(AT_ONCE))
        waits = [wait for some in each for wait in some]
    return {
        "labels a second": len(waits) / SECONDS,
        "ms that 95% wait at most": 1000 * quantiles(waits, n=20)[-1],
        "ms of the web process's CPU a label": 1000 * (_busy([web]) - before[0]) / len(waits),
        "ms of PostgreSQL's CPU a label": 1000 * (_busy(database) - before[1]) / len(waits),
        "MB in the web process": psutil.Process(web).memory_info().rss / 1e6,
    }


def measure(team: Team, reviewers: int) -> dict[str, float]:
    """All are signed in and hold a case. They answer in turn, as fast as the server lets them."""
    line = deque(_seat(team, n) for n in range(reviewers))
    command = [sys.executable, "-m", "goldsmith", "serve", "--no-worker", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as web:
        try:
            assert web.stdout
            return _crowd(json.loads(web.stdout.readline())["url"], web.pid, line)
        finally:
            web.terminate()
