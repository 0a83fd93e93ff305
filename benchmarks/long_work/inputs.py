"""The files and the installation that both parts start from."""

import json
import random
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from tests.installation import Installation
from tests.operating import RUBRIC


def project_on_sqlite(folder: Path) -> Installation:
    """With the project `p`, of which nothing is held out, and the rubric `helpful`."""
    installation = on_sqlite(folder / "home")
    (folder / "rubric.yaml").write_text(RUBRIC)
    installation.run("project", "create", "p", "--held-out", "0")
    installation.run("rubric", "add", "p", folder / "rubric.yaml")
    return installation


def on_sqlite(home: Path) -> Installation:
    return Installation(home, {"DATABASE_URL": "", "REDIS_URL": ""})


def written(file: Path, rows: Iterable[dict[str, Any]]) -> Path:
    with file.open("w", encoding="utf-8") as text:
        text.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return file


def cases(count: int) -> Iterator[dict[str, Any]]:
    """About 900 characters each."""
    chance = random.Random(1)
    words = files("goldsmith").joinpath("demo/policy.yaml").read_text(encoding="utf-8").split()

    def text(length: int) -> str:
        return " ".join(chance.choices(words, k=length))

    for n in range(count):
        content = {"input": text(25), "actual_output": text(65), "retrieval_context": [text(60)]}
        yield {"id": f"c{n}", **content, "topic": f"t{n % 12}", "model": f"m{n % 3}"}


def labels(ids: Iterable[str], *reviewers: str) -> Iterator[dict[str, Any]]:
    """They agree that every fifth case is bad."""
    for number, case in enumerate(ids):
        for reviewer in reviewers:
            yield {"case": case, "reviewer": reviewer, "label": "good" if number % 5 else "bad"}
