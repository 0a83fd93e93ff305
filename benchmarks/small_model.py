"""SummEval's cases through GEval on Celery, against a small model that Ollama serves on loopback.

    GOLDSMITH_REFERENCE_DATA=FOLDER uv run python -m benchmarks.small_model MODEL

MODEL is a GGUF file, or a folder of safetensors, which is quantised to Q4_K_M. Needs `ollama` on
PATH. It takes the shortest good and bad summaries, and two cases of many articles joined: one that
overflows Ollama's default context, and one that overflows the model's own. It works in a home of
its own, and prints what the product says.
"""

import argparse
import csv
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.request import urlopen

# Characters. With GEval's own words, they come to about 4,500 and 11,000 tokens.
LONG = {"over-default-context": 16_500, "over-model-context": 45_000}
JUDGE = """id: small
rubric: consistency
policy: small
steps:
  - Check each statement in the actual output against the article in the input.
  - Give a low score if a statement is unsupported or contradicted.
"""
# The model's own chat format, and a cap on a reply that would otherwise go round in circles.
MODELFILE = """FROM {model}
TEMPLATE "<|im_start|>user
{{{{ .Prompt }}}}<|im_end|>
<|im_start|>assistant
"
PARAMETER num_thread {threads}
PARAMETER num_predict 300
"""


@contextmanager
def served(model: Path, threads: int, folder: Path) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"
    own = {"HOME": str(folder), "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_HOST": url}
    env = os.environ | own | {"OLLAMA_NUM_PARALLEL": "1", "OLLAMA_NO_CLOUD": "1"}
    (folder / "Modelfile").write_text(MODELFILE.format(model=model.resolve(), threads=threads))
    with subprocess.Popen(["ollama", "serve"], env=env, stdout=sys.stderr) as server:
        try:
            while not is_up(url):
                if server.poll() is not None:
                    sys.exit("Ollama did not start.")
                time.sleep(1)
            create = ["ollama", "create", "small", *(["-q", "q4_K_M"] * model.is_dir())]
            subprocess.run(create, env=env, cwd=folder, check=True)
            yield url
        finally:
            server.terminate()


def is_up(url: str) -> bool:
    with suppress(OSError), urlopen(url, timeout=5):
        return True
    return False


def goldsmith(*arguments: object) -> None:
    print("\n$ goldsmith", *arguments, flush=True)
    subprocess.run([sys.executable, "-m", "goldsmith", *map(str, arguments)], check=True)


def write_inputs(data: Path, count: int, folder: Path) -> None:
    """Half of the cases are bad by the majority of SummEval's three experts."""
    cases = list(map(json.loads, (data / "cases.jsonl").read_text(encoding="utf-8").splitlines()))
    with (data / "consistency-labels.csv").open(encoding="utf-8") as file:
        labels = list(csv.DictReader(file))
    votes = Counter(row["case"] for row in labels if row["label"] in ("good", "excellent"))
    cases.sort(key=lambda case: len(case["input"] + case["actual_output"]))
    sides = ([c for c in cases if (votes[c["id"]] >= 2) == good] for good in (True, False))
    # By article, so that Ollama can reuse the start of the prompt before.
    chosen = sorted((c for side in sides for c in side[: count // 2]), key=lambda c: c["id"])
    rows = [*(joined(cases, name, size) for name, size in LONG.items()), *chosen]
    (folder / "cases.json").write_text(json.dumps(rows))
    ids = {case["id"] for case in chosen}
    (folder / "labels.json").write_text(json.dumps([row for row in labels if row["case"] in ids]))
    (folder / "judge.yaml").write_text(JUDGE)


def joined(cases: list[dict[str, Any]], name: str, size: int) -> dict[str, Any]:
    articles = "\n\n".join(dict.fromkeys(case["input"] for case in cases))
    return {"id": name, "input": articles[:size], "actual_output": cases[0]["actual_output"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--cases", type=int, default=36)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--home", help="Keep the results here, to look at them with `serve`.")
    given = parser.parse_args()
    data = Path(os.environ["GOLDSMITH_REFERENCE_DATA"]) / "summeval"
    with (
        tempfile.TemporaryDirectory() as home,
        served(given.model, given.threads, Path(home)) as url,
    ):
        os.environ.update(GOLDSMITH_HOME=given.home or home, DATABASE_URL="", REDIS_URL="")
        policy = ("--provider", "ollama", "--model", "small", "--base-url", url)
        write_inputs(data, given.cases, folder := Path(home))
        goldsmith("policy", "add", "small", *policy, "--concurrency", 1, "--timeout", 3600)
        goldsmith("policy", "test", "small")
        rubric, judge = ("--rubric", "consistency"), ("--judge", "small")
        goldsmith("project", "create", "summeval", "--held-out", 0)
        goldsmith("rubric", "add", "summeval", data / "consistency-rubric.yaml")
        goldsmith("import", "cases", "summeval", folder / "cases.json")
        goldsmith("import", "labels", "summeval", folder / "labels.json", *rubric)
        goldsmith("settle", "summeval", *rubric, "--majority")
        goldsmith("judge", "add", "summeval", folder / "judge.yaml")
        goldsmith("judge", "run", "summeval", *judge, "--wait")
        for name in LONG:
            goldsmith("judge", "scores", "summeval", *judge, "--case", name, "--json")
        goldsmith("agreement", "summeval", *rubric, *judge)
        goldsmith("calibrate", "summeval", *judge)


if __name__ == "__main__":
    main()
