"""How often `judge improve` claims a gain, with and without one to find.

uv run python -m benchmarks.improvement [TRIALS]
"""

import sys
from importlib import import_module

from benchmarks import scratch

scratch.start()
import_module(f"{__package__}.claims").main(int(sys.argv[1]) if sys.argv[1:] else 200)
