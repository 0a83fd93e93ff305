"""Each command's peak memory, with cases of 500 KB."""

import json
import os
import random
import string
import subprocess
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from benchmarks.long_work.inputs import labels, on_sqlite, project_on_sqlite, written
from tests.endpoint import Endpoint
from tests.installation import Installation
from tests.operating import JUDGE

LIMIT_MB, CASE_BYTES = 600, 500_000


def cases(count: int) -> Iterator[dict[str, Any]]:
    """Made-up words at the frequencies of real ones, so that they compress about as prose does.

    The curly quote makes Python hold each character in two bytes.
    """
    chance = random.Random(1)
    letters = string.ascii_lowercase
    words = ["".join(chance.choices(letters, k=chance.randint(2, 8))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for n in range(count):
        text = " ".join(chance.choices(words, cum_weights=weights, k=CASE_BYTES // 5))
        answer = f"{'Right' if n % 5 else 'WRONG'}. It’s {text}"[:CASE_BYTES]
        yield {"id": f"c{n}", "input": f"Question {n}?", "actual_output": answer}


def measure(folder: Path, count: int = 600) -> bool:
    installation = project_on_sqlite(folder)
    file = written(folder / "cases.jsonl", cases(count))
    labelled = labels((f"c{n}" for n in range(count)), "ana", "ben")
    (folder / "judge.yaml").write_text(json.dumps(JUDGE))
    peaks = []

    def watch(title: str, *arguments: Any, on: Installation = installation) -> None:
        began = time.monotonic()
        peaks.append(_peak_of(on, *arguments))
        print(f"{title:28} {peaks[-1]:5.0f} MB {time.monotonic() - began:6.1f} s", flush=True)

    with Endpoint(lambda prompt: 2 if "WRONG" in prompt else 9, record=False) as endpoint:
        model = ["--provider", "openai", "--model", "small", "--base-url", endpoint.url]
        installation.run("policy", "add", "house", *model)
        watch("import cases", "import", "cases", "p", file)
        for kind in ("jsonl", "csv"):
            out = folder / f"out.{kind}"
            watch(f"export cases, {kind}", "export", "cases", "p", "--out", out)
        watch("import cases again, csv", "import", "cases", "p", out)
        watch("round open", "round", "open", "p", "--rubric", "helpful")
        installation.run("round", "set", "p", 1, "--state", "closed")
        watch("import labels", "import", "labels", "p", written(folder / "l.jsonl", labelled))
        watch("export gold", "export", "gold", "p", "--out", folder / "out.jsonl")
        watch("judge add", "judge", "add", "p", folder / "judge.yaml")
        watch("judge run, and its worker", "judge", "run", "p", "--judge", "j", "--wait")
    watch("calibrate", "calibrate", "p", "--judge", "j")
    watch("release", "release", "p", "--judge", "j", "--out", folder / "release")
    watch("verify", "verify")
    watch("backup", "backup", folder / "backup")
    watch("restore", "restore", folder / "backup", on=on_sqlite(folder / "other"))
    return max(peaks) <= LIMIT_MB


def _peak_of(installation: Installation, *arguments: Any) -> float:
    """The largest resident size of the command's process, or of any that it started."""
    command, output = installation.command(*arguments), subprocess.PIPE
    with subprocess.Popen(
        command, env=installation.env, stdout=output, stderr=subprocess.STDOUT
    ) as process:
        said = process.stdout and process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, said
    return usage.ru_maxrss * 1024 / 1e6
