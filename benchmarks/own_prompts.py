"""GEval and two prompts on one real model, against the verdicts of SummEval's experts.

    GOLDSMITH_REFERENCE_DATA=FOLDER uv run python -m benchmarks.own_prompts URL

URL is an OpenAI-compatible server, such as llama.cpp's `llama-server`. The criterion is coherence,
judged from the summary alone. Each summary is the shortest of its article among those on whose
verdict all three experts agree, and half of them are bad.
"""

import argparse
import csv
import json
import os
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.small_model import goldsmith

QUESTION = "Do the summary's sentences build on one another into one well-ordered account?"
SHOWN = "Summary: {answer}\n\n"
CHOICES = {"PASS": 1, "FAIL": 0}
JUDGES = {
    "one-line": {"prompt": f"{SHOWN}{QUESTION} Answer PASS or FAIL.", "choices": CHOICES},
    "explains": {
        "prompt": f"{SHOWN}{QUESTION} Explain briefly, then say PASS or FAIL.",
        "choices": CHOICES,
    },
    "geval": {"steps": ["Read the actual output.", "Check that each sentence follows the last."]},
}


def labelled_summaries(data: Path, count: int) -> list[dict[str, str]]:
    cases = list(map(json.loads, (data / "cases.jsonl").read_text(encoding="utf-8").splitlines()))
    with (data / "coherence-labels.csv").open(encoding="utf-8") as file:
        good = Counter(
            r["case"] for r in csv.DictReader(file) if r["label"] in ("good", "excellent")
        )
    rows: dict[str, dict[str, str]] = {}
    for verdict, votes in (("pass", 3), ("fail", 0)):
        wanted = len(rows) + count // 2
        for case in sorted(cases, key=lambda case: len(case["actual_output"])):
            if good[case["id"]] == votes and len(rows) < wanted:
                row = {"id": case["id"], "answer": case["actual_output"], "human": verdict}
                rows.setdefault(case["group"], row)
    return list(rows.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--cases", type=int, default=30)
    parser.add_argument("--home", help="Keep the results here, to look at them with `serve`.")
    given = parser.parse_args()
    data = Path(os.environ["GOLDSMITH_REFERENCE_DATA"]) / "summeval"
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(GOLDSMITH_HOME=given.home or home, DATABASE_URL="", REDIS_URL="")
        table, rubric = Path(home, "summaries.json"), Path(home, "rubric.yaml")
        table.write_text(json.dumps(labelled_summaries(data, given.cases)))
        written = {"id": "coherence", "name": "Coherence", "construct": QUESTION}
        rubric.write_text(json.dumps(written | {"fields": ["actual_output"]}))
        goldsmith("assess", table, "--rubric", rubric)
        model = ("--provider", "openai", "--model", "local", "--base-url", given.url)
        goldsmith("policy", "add", "local", *model, "--concurrency", 1, "--timeout", 600)
        for name, judge in JUDGES.items():
            file = Path(home, f"{name}.yaml")
            file.write_text(
                json.dumps({"id": name, "rubric": "coherence", "policy": "local"} | judge)
            )
            goldsmith("judge", "add", "summaries", file)
            start = time.monotonic()
            goldsmith("judge", "run", "summaries", "--judge", name, "--wait")
            print(f"{name}: {(time.monotonic() - start) / given.cases:.1f} s an answer")
        goldsmith("assess", table, "--project", "summaries")


if __name__ == "__main__":
    main()
