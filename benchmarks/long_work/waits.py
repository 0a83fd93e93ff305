"""Ten reviewers label through the API of `goldsmith serve`, in the project that the work is on."""

import os
import random
import sqlite3
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import httpx2

from benchmarks.long_work import inputs
from benchmarks.long_work.inputs import labels, project_on_sqlite, written
from tests.installation import Installation

PEOPLE, LIMIT_SECONDS = 10, 60.0  # a writer gives up after that
READING_SECONDS = 0.5, 1.5  # for each case; far quicker than people are
DESK_CASES = 5_000


class Team:
    def __init__(self, url: str) -> None:
        self.url = url
        self.calls: list[tuple[float, float]] = []  # when each save, or "next", began and ended
        self.going_home = threading.Event()

    def client(self, token: str) -> httpx2.Client:
        headers = {"Authorization": f"Bearer {token}"}
        return httpx2.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=120)

    def review(self, token: str) -> None:
        with self.client(token) as client:
            while not self.going_home.is_set():
                key = self._post(client, "projects/p/next/")["id"]
                time.sleep(random.uniform(*READING_SECONDS))
                label = {"rubric": "helpful", "band": "good"}
                self._post(client, f"assignments/{key}/labels/", label)

    def _post(self, client: httpx2.Client, path: str, body: Any = None) -> Any:
        began = time.monotonic()
        answer = client.post(path, json=body).raise_for_status()
        self.calls.append((began, time.monotonic()))
        return answer.json()

    def during(self, title: str, work: Callable[[], Any]) -> bool:
        began = time.monotonic()
        work()
        ended = time.monotonic()
        time.sleep(3)  # for the calls that are still waiting
        waits = [end - start for start, end in self.calls if end > began and start < ended]
        print(
            f"{title:44} {ended - began:6.1f} s {len(waits):6} {statistics.median(waits):7.2f} s"
            f" {max(waits):6.2f} s {os.getloadavg()[0]:5.1f}",
            flush=True,
        )
        return max(waits) <= LIMIT_SECONDS


@contextmanager
def at_work(url: str, tokens: list[str]) -> Iterator[Team]:
    team = Team(url)
    with ThreadPoolExecutor(len(tokens)) as pool:
        shifts = [pool.submit(team.review, token) for token in tokens]
        try:
            time.sleep(5)  # the server's first answers are slow
            yield team
        finally:
            team.going_home.set()
    for shift in shifts:
        shift.result()  # any call that failed fails the benchmark


def measure(folder: Path, count: int = 100_000) -> bool:
    installation = project_on_sqlite(folder)
    run = installation.run
    run("import", "cases", "p", written(folder / "desk.jsonl", inputs.cases(DESK_CASES)))
    run("round", "open", "p", "--rubric", "helpful")
    lead = _token(installation, "lead", "lead")
    tokens = [_token(installation, f"r{n}", "reviewer") for n in range(PEOPLE)]
    cases = written(folder / "cases.jsonl", inputs.cases(count))

    def load(kind: str, name: str, rows: Any, *options: str) -> Callable[[], Any]:
        file = written(folder / f"{name}.jsonl", rows)
        return lambda: run("import", kind, "p", file, *options)

    first, second = ([f"{batch}/c{n}" for n in range(count)] for batch in "ab")
    desk = [f"c{n}" for n in range(DESK_CASES)]
    scores = ({"case": case, "score": 0.5, "reason": "Fine."} for case in first)
    with installation.serving() as server, at_work(server["url"], tokens) as team:
        works = {
            "Nothing else": lambda: time.sleep(5),
            "An import that is killed": lambda: _kill_an_import(installation, cases),
            f"Import {count:,} cases": lambda: run("import", "cases", "p", cases, "--batch", "a"),
            f"Upload {count:,} cases, for a worker": lambda: _upload(team.client(lead), cases),
            f"Import {2 * count:,} labels": load("labels", "new", labels(first, "ana", "ben")),
            f"Open a round over {count:,} cases": lambda: run(
                "round", "open", "p", "--rubric", "helpful", "--batch", "b"
            ),
            f"Import {2 * count:,} labels on cases in rounds": load(
                "labels", "waiting", labels([*desk, *second][:count], "cy", "di")
            ),
            f"Import {count:,} scores": load("scores", "scores", scores, "--judge", "old"),
            "Withdraw the first labels": lambda: run("import", "withdraw", "p", 1, "--reason", "."),
            "Close that round": lambda: run("round", "set", "p", 2, "--state", "closed"),
            "Back up": lambda: run("backup", folder / "backup"),
            "Verify": lambda: run("verify"),
        }
        print(f"{'Work':44} {'took':>8} {'calls':>6} {'median':>9} {'longest':>8} {'load':>5}")
        return all([team.during(title, work) for title, work in works.items()])  # noqa: C419


def _token(installation: Installation, name: str, role: str) -> str:
    installation.run("member", "add", "p", f"{name}@example.com", "--role", role)
    return str(installation.run("token", f"{name}@example.com")["token"])


def _upload(client: httpx2.Client, file: Path) -> None:
    with client, file.open("rb") as data:
        upload = client.post(
            "projects/p/imports/", data={"batch": "b"}, files={"file": data}
        ).json()
        while upload["state"] == "queued":
            time.sleep(1)
            upload = client.get(f"projects/p/imports/{upload['id']}/").json()
    assert upload["state"] == "done", upload


def _kill_an_import(installation: Installation, file: Path) -> None:
    """At the worst moment: when it has written a part of the rows to SQLite's log."""
    database, log = (installation.home / f"goldsmith.sqlite3{end}" for end in ("", "-wal"))
    command = installation.command("import", "cases", "p", file, "--batch", "killed")
    enough = log.stat().st_size + file.stat().st_size // 10
    with subprocess.Popen(command, env=installation.env) as process:
        while process.poll() is None and log.stat().st_size < enough:
            time.sleep(0.002)
        process.kill()
    assert process.returncode, "it ended before it could be killed"
    with closing(sqlite3.connect(database)) as stored:
        counts = "SELECT (SELECT count(*) FROM labeling_case), count(*) FROM labeling_batch"
        assert stored.execute(counts).fetchone() == (DESK_CASES, 1)
