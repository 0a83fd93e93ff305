"""A product in a process and a database of its own, and two of them timed in turn."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from benchmarks.speed.work import ANSWER
from tests import services

TURNS = 20
NO_REPORTING = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}
Side = Callable[[str], Any]  # gives an order, and waits for its result


@contextmanager
def started(python: str, module: str, cases: int, postgres: bool) -> Iterator[Side]:
    command, pipe = [python, "-m", f"benchmarks.speed.{module}", str(cases)], subprocess.PIPE
    with (
        _place(postgres) as env,
        subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as process,
    ):

        def answer() -> Any:
            assert process.stdout
            for line in process.stdout:
                if line.startswith(ANSWER):
                    return json.loads(line.removeprefix(ANSWER))
            raise RuntimeError(f"{module} broke off")

        def side(order: str) -> Any:
            print(order, file=process.stdin, flush=True)
            return answer()

        answer()
        yield side


def in_turn(order: str, *sides: Side) -> list[float]:
    """Each side's median. They alternate, so that a slow minute of the machine slows both."""
    times: list[list[float]] = [[] for _ in sides]
    for _ in range(TURNS):
        for own, side in zip(times, sides, strict=True):
            own += side(order)
    return list(map(median, times))


@contextmanager
def _place(postgres: bool) -> Iterator[dict[str, str]]:
    """The environment of a new installation of either product."""
    with (
        tempfile.TemporaryDirectory() as home,
        services.empty_servers(postgres=postgres) as servers,
    ):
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
