"""Goldsmith against Label Studio, and against itself at a million cases, as ratios in one run.

    python -m benchmarks.speed --label-studio PYTHON

PYTHON is the interpreter of an environment that has label-studio. It runs on SQLite, and on
PostgreSQL too when TEST_DATABASE_URL names a server. Both products are driven in process, through
Django's test client, with their default settings.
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
from typing import Any
from urllib.parse import urlsplit

from tests import services

SMALL, MEDIUM, LARGE = 10_000, 100_000, 1_000_000
NO_REPORTING = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}
Times = dict[str, Any]


@contextmanager
def place(postgres: bool) -> Iterator[dict[str, str]]:
    """The environment of a new installation of either product."""
    with tempfile.TemporaryDirectory() as home, services.empty_servers() as servers:
        url = urlsplit(servers["DATABASE_URL"])
        theirs = {"HOST": url.hostname, "PORT": url.port or 5432, "USER": url.username}
        theirs |= {"PASSWORD": url.password or "", "NAME": url.path[1:]}
        yield {
            **os.environ,
            **NO_REPORTING,
            **{f"POSTGRE_{name}": str(value) for name, value in theirs.items() if postgres},
            "DJANGO_DB": "postgresql" if postgres else "sqlite",
            "BASE_DATA_DIR": home,
            "GOLDSMITH_HOME": home,
            "DATABASE_URL": url.geturl() if postgres else "",
            "REDIS_URL": "",
        }


def measure(python: str, side: str, cases: int, postgres: bool) -> Times:
    with place(postgres) as env:
        command = [python, "-m", f"benchmarks.speed.{side}", str(cases)]
        times = json.loads(subprocess.check_output(command, env=env).splitlines()[-1])
    print(side, f"{cases:,}", times, file=sys.stderr)
    return dict(times)


def row(work: str, one: float, other: float, goal: str, met: bool) -> None:
    times = f"{1000 * one:,.1f} ms against {1000 * other:,.1f} ms"
    ratio = f"{other / one:.1f} times faster" if "faster" in goal else f"{one / other:.2f} times"
    print(f"| {work} | {times} | {ratio} | {goal} | {'met' if met else 'MISSED'} |", flush=True)


def compare(python: str, postgres: bool, sizes: list[int]) -> None:
    print(f"\n{'PostgreSQL' if postgres else 'SQLite'}\n")
    ours = {}
    goals = {SMALL: {"cycle": 10, "import": 3, "export": 10}, MEDIUM: {"cycle": 30}}
    for size in sorted({SMALL, *sizes}):
        ours[size] = mine = measure(sys.executable, "ours", size, postgres)
        if python and size in goals:
            theirs = measure(python, "theirs", size, postgres)
            for work, goal in goals[size].items():
                met = theirs[work] / mine[work] >= goal
                row(f"{work}, {size:,}", mine[work], theirs[work], f"{goal} times faster", met)
    if LARGE in ours:
        large, small = ours[LARGE], ours[SMALL]
        for work in ("cycle", "late cycle"):
            met = large[work] <= 1.5 * small["cycle"]
            row(f"{work}, {LARGE:,}", large[work], small["cycle"], "at most 1.5", met)
        for work in small["queries"]:
            counts = small["queries"][work], large["queries"][work]
            met = large[work] <= 3 * small[work] and counts[0] == counts[1]
            row(f"{work}, queries {counts}", large[work], small[work], "at most 3", met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--label-studio", default="", metavar="PYTHON")
    parser.add_argument("--sizes", type=int, nargs="+", default=[SMALL, MEDIUM, LARGE])
    given = parser.parse_args()
    python = given.label_studio and str(Path(given.label_studio).absolute())
    for postgres in [False, True] if services.POSTGRES else [False]:
        compare(python, postgres, given.sizes)


main()
