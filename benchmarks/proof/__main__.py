"""What a proof costs, and whether it is right. Run: python -m benchmarks.proof [PART ...]"""

import sys
from importlib import import_module

from benchmarks import scratch

PARTS = ("labels", "budgets", "plans", "verdicts", "bounds")


def main() -> int:
    scratch.start()
    parts = [import_module(f"{__package__}.{name}") for name in sys.argv[1:] or PARTS]
    met = [part.meets_its_goal() for part in parts]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
