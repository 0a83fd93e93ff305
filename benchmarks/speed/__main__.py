"""Goldsmith against Label Studio, and against itself at a million cases, as ratios in one run.

    python -m benchmarks.speed --label-studio PYTHON

PYTHON is the interpreter of an environment that has label-studio. It runs on SQLite, and on
PostgreSQL and Redis too when TEST_DATABASE_URL and TEST_REDIS_URL name servers. It exits with 1
if a goal is missed. docs/speed.md has the method.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from benchmarks.judge_runs import one_and_two_workers
from benchmarks.speed.work import LARGE, MEDIUM, SMALL
from tests import services

NO_REPORTING = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}
TIMES_FASTER = {SMALL: {"cycle": 10, "import": 3, "export": 10}, MEDIUM: {"cycle": 30}}
Times = dict[str, Any]


class Row(NamedTuple):
    work: str
    figures: str
    ratio: float
    goal: str
    met: bool


@contextmanager
def place(postgres: bool) -> Iterator[dict[str, str]]:
    """The environment of a new installation of either product."""
    with tempfile.TemporaryDirectory() as home, services.empty_servers(postgres) as servers:
        url = urlsplit(servers["DATABASE_URL"])
        theirs = {"HOST": url.hostname, "PORT": url.port or 5432, "USER": url.username}
        theirs |= {"PASSWORD": url.password or "", "NAME": url.path[1:]}
        yield {
            **os.environ,
            **NO_REPORTING,
            **servers,
            **{f"POSTGRE_{name}": str(value) for name, value in theirs.items() if postgres},
            "DJANGO_DB": "postgresql" if postgres else "sqlite",
            "BASE_DATA_DIR": home,
        }


def measure(python: str, side: str, cases: int, postgres: bool) -> Times:
    with place(postgres) as env:
        command = [python, "-m", f"benchmarks.speed.{side}", str(cases)]
        times = json.loads(subprocess.check_output(command, env=env).splitlines()[-1])
    print(side, f"{cases:,}", times, file=sys.stderr)
    return dict(times)


def against(one: float, other: float) -> str:
    return f"{1000 * one:,.1f} ms against {1000 * other:,.1f} ms"


def faster(size: int, ours: Times, theirs: Times) -> Iterator[Row]:
    for work, goal in TIMES_FASTER[size].items():
        ratio, figures = theirs[work] / ours[work], against(ours[work], theirs[work])
        yield Row(f"{work}, {size:,}", figures, ratio, f"{goal} times faster", ratio >= goal)


def as_fast(large: Times, small: Times) -> Iterator[Row]:
    for work in ("cycle", "late cycle", "desk", "late desk"):
        pair = large[work], small[work.removeprefix("late ")]
        ratio = pair[0] / pair[1]
        yield Row(f"{work}, {LARGE:,}", against(*pair), ratio, "at most 1.5", ratio <= 1.5)
    for page, count in small["queries"].items():
        ratio, queries = large[page] / small[page], large["queries"][page]
        figures = f"{against(large[page], small[page])}; {queries} and {count} queries"
        yield Row(
            f"{page}, {LARGE:,}", figures, ratio, "at most 3", ratio <= 3 and queries == count
        )


def rows(label_studio: str, postgres: bool, sizes: list[int]) -> Iterator[Row]:
    ours = {}
    for size in sorted({SMALL, *sizes}):
        ours[size] = measure(sys.executable, "ours", size, postgres)
        if label_studio and size in TIMES_FASTER:
            yield from faster(size, ours[size], measure(label_studio, "theirs", size, postgres))
    if LARGE in ours:
        yield from as_fast(ours[LARGE], ours[SMALL])
    one, two = one_and_two_workers(postgres)
    figures = f"{two:.1f} calls a second against {one:.1f}"
    yield Row("two workers", figures, two / one, "at least 1.8", two / one >= 1.8)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--label-studio", default="", metavar="PYTHON")
    every = [SMALL, MEDIUM, LARGE]
    parser.add_argument("--sizes", type=int, nargs="+", choices=every, default=every)
    given, missed = parser.parse_args(), False
    python = given.label_studio and str(Path(given.label_studio).absolute())
    for postgres in [True, False] if services.POSTGRES else [False]:
        print(f"\n{'PostgreSQL and Redis' if postgres else 'SQLite'}\n", flush=True)
        for work, figures, ratio, goal, met in rows(python, postgres, given.sizes):
            verdict = "met" if met else "MISSED"
            print(f"| {work} | {figures} | {ratio:.2f} | {goal} | {verdict} |", flush=True)
            missed |= not met
    return int(missed)


sys.exit(main())
