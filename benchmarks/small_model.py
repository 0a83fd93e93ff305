"""Real GEval over the demo, against a small model that Ollama serves on loopback.

    uv run python -m benchmarks.small_model MODEL.gguf

Needs `ollama` on PATH. It works in a home of its own, and prints what the product says.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

SLOTS = 8
# The model's own chat format, and a cap on a reply that would otherwise go round in circles.
MODELFILE = """FROM {model}
TEMPLATE "<|im_start|>user
{{{{ .Prompt }}}}<|im_end|>
<|im_start|>assistant
"
PARAMETER num_thread {threads}
PARAMETER num_ctx 1536
PARAMETER num_predict 150
"""


@contextmanager
def served(model: Path, threads: int, folder: Path) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"
    own = {"HOME": str(folder), "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_HOST": url}
    env = os.environ | own | {"OLLAMA_NUM_PARALLEL": str(SLOTS), "OLLAMA_NO_CLOUD": "1"}
    (folder / "Modelfile").write_text(MODELFILE.format(model=model.resolve(), threads=threads))
    with subprocess.Popen(["ollama", "serve"], env=env, stdout=sys.stderr) as server:
        try:
            while not is_up(url):
                if server.poll() is not None:
                    sys.exit("Ollama did not start.")
                time.sleep(1)
            subprocess.run(["ollama", "create", "small"], env=env, cwd=folder, check=True)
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--home", help="Keep the results here, to look at them with `serve`.")
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        served(given.model, given.threads, Path(home)) as url,
    ):
        os.environ.update(GOLDSMITH_HOME=given.home or home, DATABASE_URL="", REDIS_URL="")
        policy = ("--provider", "ollama", "--model", "small", "--base-url", url)
        goldsmith("policy", "add", "small", *policy, "--concurrency", SLOTS, "--timeout", 3600)
        goldsmith("manage", "shell", "-v0", "-c", "from goldsmith.demo import load; load()")
        judge = ("--judge", "support-geval")
        goldsmith("judge", "run", "demo", *judge, "--split", "tune", "--wait")
        goldsmith("agreement", "demo", "--rubric", "support-resolution", *judge)
        goldsmith("calibrate", "demo", *judge)


if __name__ == "__main__":
    main()
