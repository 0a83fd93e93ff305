"""Goldsmith against Label Studio, and against itself in a large project, as ratios in one run.

    python -m benchmarks.speed --label-studio PYTHON
    python -m benchmarks.speed --desk-only

PYTHON is the interpreter of an environment that has label-studio. It runs on SQLite, and on
PostgreSQL and Redis too when TEST_DATABASE_URL and TEST_REDIS_URL name servers. A large project has
100,000 cases on SQLite and 1,000,000 on PostgreSQL. It exits with 1 if a goal is missed.
docs/speed.md has the method.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.speed.sides import in_turn, started
from benchmarks.speed.work import LARGE, MEDIUM, PAGES, SMALL
from tests import services

CYCLES = {"cycle": "Label cycle", "desk": "Label cycle at the desk"}


class Row(NamedTuple):
    work: str
    figures: str
    ratio: float
    goal: str
    met: bool


def against(one: float, other: float) -> str:
    return f"{1000 * one:,.1f} ms against {1000 * other:,.1f} ms"


def faster(work: str, ours: float, theirs: float) -> Row:
    ratio = theirs / ours
    return Row(work, against(ours, theirs), ratio, "faster", ratio > 1)


def as_fast(work: str, goal: float, large: float, small: float) -> Row:
    ratio = large / small
    return Row(work, against(large, small), ratio, f"at most {goal}", ratio <= goal)


def against_label_studio(python: str, size: int, postgres: bool) -> Iterator[Row]:
    with (
        started(sys.executable, "ours", size, postgres) as ours,
        started(python, "theirs", size, postgres) as theirs,
    ):

        def both(order: str) -> list[float]:
            return [ours(order), theirs(order)]

        imports = [both("import")]
        both("open")
        yield faster(f"Label cycle, {size:,}", *in_turn("cycle", ours, theirs))
        if size == SMALL:
            both("finish")
            yield faster(f"Export, {size:,}", *both("export"))
            imports += [both("import"), both("import")]
            yield faster(f"Import, {size:,}", *map(median, zip(*imports, strict=True)))


def against_itself(size: int, postgres: bool, desk_only: bool) -> Iterator[Row]:
    with (
        started(sys.executable, "ours", size, postgres) as large,
        started(sys.executable, "ours", SMALL, postgres) as small,
    ):
        for side in (large, small):
            side("import")
            side("open")
        for order, name in CYCLES.items():
            yield as_fast(f"{name}, {size:,}, at the start", 1.5, *in_turn(order, large, small))
        large("label most")
        for order, name in reversed(CYCLES.items()):
            yield as_fast(f"{name}, {size:,}, at 90%", 1.5, *in_turn(order, large, small))
        if desk_only:
            return
        small("label most")
        for page in PAGES:
            row = as_fast(f"{page}, {size:,}", 3, *in_turn(page, large, small))
            many, few = large(f"{page}: queries"), small(f"{page}: queries")
            figures = f"{row.figures}; {many} and {few} queries"
            yield row._replace(figures=figures, met=row.met and many <= few)


def rows(label_studio: str, postgres: bool, desk_only: bool) -> Iterator[Row]:
    for size in (SMALL, MEDIUM) if label_studio else ():
        yield from against_label_studio(label_studio, size, postgres)
    yield from against_itself(LARGE if postgres else MEDIUM, postgres, desk_only)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--label-studio", default="", metavar="PYTHON")
    parser.add_argument("--desk-only", action="store_true", help="Only the desk, on SQLite.")
    given, missed = parser.parse_args(), False
    python = given.label_studio and str(Path(given.label_studio).absolute())
    for postgres in [True, False] if services.POSTGRES and not given.desk_only else [False]:
        print(f"\n{'PostgreSQL and Redis' if postgres else 'SQLite'}\n", flush=True)
        for work, figures, ratio, goal, met in rows(python, postgres, given.desk_only):
            verdict = "met" if met else "MISSED"
            print(f"| {work} | {figures} | {ratio:.2f} | {goal} | {verdict} |", flush=True)
            missed |= not met
    return int(missed)


sys.exit(main())
