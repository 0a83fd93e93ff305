"""`judge improve` with a real model that Ollama serves, as judge and as writer. It prints what the
product says. The answers are made up, and one rule is in their notes alone."""

import json
import os
from pathlib import Path

from benchmarks.small_model import goldsmith, served
from tests.house_rules import answers
from tests.operating import RUBRIC

CASES, BAD, ATTEMPTS = 60, 0.55, 1


def main(model: Path, folder: Path) -> None:
    made = {f"c{n}": each for n, each in enumerate(answers(0, CASES, bad=BAD))}
    cases = [{"id": k, "input": a.input, "actual_output": a.actual_output} for k, a in made.items()]
    labels = [
        {"case": key, "reviewer": name, "label": "good" if a.acceptable else "bad", "note": a.note}
        for key, a in made.items()
        for name in ("made-up-1", "made-up-2")
    ]
    files = {"r.yaml": RUBRIC, "cases.json": json.dumps(cases), "labels.json": json.dumps(labels)}
    for name, text in files.items():
        (folder / name).write_text(text)
    with served(model, 1, folder) as url:
        os.environ.update(DATABASE_URL="", REDIS_URL="")
        policy = ("--provider", "ollama", "--model", "small", "--base-url", url)
        judge = ("p", "--judge", "helpful-geval")
        goldsmith("policy", "add", "small", *policy, "--concurrency", 1, "--timeout", 3600)
        goldsmith("project", "create", "p", "--held-out", 0)
        goldsmith("rubric", "add", "p", folder / "r.yaml")
        goldsmith("import", "cases", "p", folder / "cases.json")
        goldsmith("import", "labels", "p", folder / "labels.json", "--rubric", "helpful")
        goldsmith("judge", "first", "p", "--rubric", "helpful")
        goldsmith("judge", "run", *judge, "--labelled", "--wait")
        goldsmith("judge", "versions", *judge)
        goldsmith("judge", "improve", *judge, "--attempts", ATTEMPTS, "--wait")
        goldsmith("judge", "improvement", "p", 1, "--json")
