"""Time and memory of imports and exports, at 10,000 and 100,000 cases.

    uv run python -m benchmarks.transfer [FORMAT]

Each size runs in a process of its own, so that its peak memory is its own. Start-up is not timed.
"""

import json
import random
import resource
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from benchmarks import scratch

SIZES = (10_000, 100_000)


def cases(count: int) -> Iterator[dict[str, Any]]:
    """About 900 characters each."""
    chance = random.Random(1)
    words = files("goldsmith").joinpath("demo/policy.yaml").read_text(encoding="utf-8").split()

    def text(length: int) -> str:
        return " ".join(chance.choices(words, k=length))

    for n in range(count):
        content = {"input": text(25), "actual_output": text(65), "retrieval_context": [text(60)]}
        yield {"id": f"c{n}", **content, "topic": f"t{n % 12}", "model": f"m{n % 3}"}


def labels(count: int) -> Iterator[dict[str, Any]]:
    chance = random.Random(2)
    for n in range(count):
        for name in ("ana", "ben"):
            yield {"case": f"c{n}", "reviewer": name, "label": chance.randrange(11)}


def measure(count: int, format: str, folder: Path) -> dict[str, Any]:
    scratch.start()
    from accounts.projects import create_project
    from goldsmith.exchange.exports import write_export
    from goldsmith.exchange.imports import Options, run_import
    from goldsmith_core.tables.source import Source
    from goldsmith_core.tables.writer import write_rows
    from labeling.rubrics.versions import add_rubric, read_rubric

    project = create_project(f"bench-{secrets.token_hex(4)}")
    rubric = files("goldsmith").joinpath("demo/rubric.yaml").read_bytes()
    add_rubric(project, read_rubric(rubric, "rubric.yaml"))
    figures = {}
    for kind, rows in {"cases": cases, "labels": labels}.items():
        with (folder / f"{kind}.{format}").open("w+b") as file:
            write_rows(file, file.name, list(next(rows(1))), rows(count))
            source = Source(file, file.name)
            figures[f"import {kind}"] = timed(run_import, project, Options(kind), source)
    for kind in ("cases", "labels", "gold"):
        with (folder / f"out.{format}").open("wb") as file:
            figures[f"export {kind}"] = timed(write_export, project, kind, file, file.name)
    assert project.cases.count() == project.reviews.filter(complete=True).count() == count
    return figures


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of this process's CPU, and its peak memory so far in MB."""
    clock, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return time.perf_counter() - clock, time.process_time() - cpu, peak


def main(format: str = "jsonl", count: str = "") -> None:
    if count:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps(measure(int(count), format, Path(folder))))
        return
    small, large = (
        json.loads(
            subprocess.check_output(
                [sys.executable, "-m", "benchmarks.transfer", format, str(size)]
            )
        )
        for size in SIZES
    )
    print(f"{format:14} {SIZES[0]:>19,} {SIZES[1]:>19,}  ratio (CPU)  peak")
    for work, (clock, cpu, peak) in large.items():
        first_clock, first_cpu, _ = small[work]
        print(
            f"{work:14} {first_clock:6.2f} s (CPU {first_cpu:4.2f}) {clock:6.2f} s (CPU {cpu:4.1f})"
            f" {clock / first_clock:5.1f} ({cpu / first_cpu:4.1f}) {peak:4.0f} MB"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
