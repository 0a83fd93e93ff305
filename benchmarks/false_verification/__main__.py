"""How often a verdict is wrong. Run: python -m benchmarks.false_verification [PART ...]"""

import sys
from importlib import import_module

from benchmarks import scratch

PARTS = ("checks", "rounds", "reruns", "refutation")


def main() -> int:
    scratch.start()
    parts = [import_module(f"{__package__}.{name}") for name in sys.argv[1:] or PARTS]
    met = [part.meets_its_goal() for part in parts]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
