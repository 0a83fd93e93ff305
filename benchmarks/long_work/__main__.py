"""Long work on SQLite: how long reviewers wait meanwhile, and how much memory it takes.

    uv run python -m benchmarks.long_work waits [CASES]
    uv run python -m benchmarks.long_work memory [CASES]

Both use real commands, each in a process of its own. The exit status is 1 if a limit is passed.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.long_work import memory, waits

if __name__ == "__main__":
    part = {"waits": waits, "memory": memory}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not part.measure(Path(folder), *map(int, sys.argv[2:])))
