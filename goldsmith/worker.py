"""A Celery worker as a child process, for `serve` and for commands that wait."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def running_worker() -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", "celery", "--app", "goldsmith.celery", "--quiet", "worker"]
    process = subprocess.Popen([*command, "--pool", "threads"], stdout=sys.__stderr__)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
