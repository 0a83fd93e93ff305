"""50 reviewers, a lead and a judge run, on two web processes and two workers that are killed,
a PostgreSQL that crashes, and a Redis that is stopped and flushed.

    python -m benchmarks.faults

It starts servers of its own, and exits with 1 if anything was lost or doubled.
"""

import json
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import psycopg

from benchmarks.faults.people import People
from benchmarks.faults.processes import Process, broker, flush, free_port, postgres
from tests.endpoint import Endpoint, scored
from tests.installation import Installation
from tests.operating import set_up, until

CASES, REVIEWERS, PAUSE = 3000, 50, 6
ENROL = f"""
import json
from accounts import members, projects, tokens
project = projects.find_project("p")
roles = ["lead", *["reviewer"] * {REVIEWERS}]
people = [members.add_member(project, f"p{{n}}@example.com", r) for n, r in enumerate(roles)]
print(json.dumps([tokens.create_token(member.user, None) for member in people]))
"""


def cause_faults(servers: dict[str, Process], redis_url: str, people: People) -> int:
    """Returns how many labels were saved while Redis was down."""
    while_down = 0
    for name in ["web 1", "worker 1", "postgres", "redis", "web 2", "worker 2", "flush"] * 2:
        time.sleep(PAUSE)
        print(f"{name}, at {len(people.labels):,} labels", file=sys.stderr)
        if name == "flush":
            flush(redis_url)
            continue
        servers[name].stop(signal.SIGQUIT if name == "postgres" else signal.SIGKILL)
        before = len(people.labels)
        time.sleep(PAUSE if name == "redis" else 1)
        while_down += len(people.labels) - before if name == "redis" else 0
        servers[name].start()
    return while_down


def column(url: str, query: str) -> list[Any]:
    with psycopg.connect(url) as database:
        return [value for [value] in database.execute(query)]


def audit(url: str, people: People) -> dict[str, Any]:
    notes = Counter(column(url, "SELECT note FROM labeling_label"))
    reasons = Counter(column(url, "SELECT reason FROM adjudication_ruling"))
    scores = column(url, "SELECT case_id FROM judge_score WHERE value IS NOT NULL")
    return {
        "labels not there exactly once": sum(notes[note] != 1 for note in {*people.labels, *notes}),
        "rulings not there exactly once": sum(reasons[r] != 1 for r in {*people.rulings, *reasons}),
        "cases without exactly one score": CASES - list(Counter(scores).values()).count(1),
    }


def main(folder: Path, stack: ExitStack) -> bool:
    database, database_url = stack.enter_context(postgres(folder))
    redis, redis_url = stack.enter_context(broker(folder))
    endpoint = stack.enter_context(Endpoint(lambda prompt: scored(8, delay=0.5)))
    goldsmith = Installation(
        folder / "home", {"DATABASE_URL": database_url, "REDIS_URL": redis_url}
    )
    set_up(goldsmith, folder, endpoint, CASES, "--concurrency", 16)
    lead, *reviewers = json.loads(goldsmith.attempt("manage", "shell", "-v0", "-c", ENROL).stdout)
    goldsmith.run("round", "open", "p", "--rubric", "helpful")

    ports = [free_port(), free_port()]
    commands = {f"web {n}": ["serve", "--no-worker", "--port", p] for n, p in enumerate(ports, 1)}
    commands |= {"worker 1": ["worker"], "worker 2": ["worker"], "beat": ["beat"]}
    servers = {"postgres": database, "redis": redis}
    for name, words in commands.items():
        servers[name] = Process(
            goldsmith.command(*words), folder / f"{name}.log", env=goldsmith.env
        )
        stack.callback(servers[name].stop)
    goldsmith.run("judge", "run", "p", "--judge", "j")

    people = People([f"http://127.0.0.1:{port}" for port in ports])
    with ThreadPoolExecutor(REVIEWERS + 1) as pool:
        working = [
            pool.submit(people.rule, lead),
            *(pool.submit(people.review, r) for r in reviewers),
        ]
        until(lambda: people.labels and endpoint.requests)
        while_down = cause_faults(servers, redis_url, people)
        asked_during_faults = len(endpoint.requests)
        time.sleep(PAUSE)
        people.going_home.set()
        for person in working:
            person.result()
    until(lambda: column(database_url, "SELECT state FROM judge_run") != ["running"], 600)

    wrong = audit(database_url, people)
    wrong["problems that verify finds"] = len(
        json.loads(goldsmith.attempt("verify", "--json").stdout)["problems"]
    )
    wrong["processes that died unasked"] = sum(
        s.running.poll() is not None for s in servers.values()
    )
    facts = {
        "labels acknowledged": len(people.labels),
        "of them while Redis was down": while_down,
        "rulings acknowledged": len(people.rulings),
        "answers": dict(people.statuses),
        "the run's state": column(database_url, "SELECT state FROM judge_run")[0],
        "calls to the model by the last fault": asked_during_faults,
        "calls repeated": len(endpoint.requests) - CASES,
    }
    print("\n".join(f"{name}: {value}" for name, value in (facts | wrong).items()))
    return not any(wrong.values()) and while_down > 0 and facts["the run's state"] == "done"


with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
    passed = main(Path(scratch), cleanup)
sys.exit(0 if passed else 1)
