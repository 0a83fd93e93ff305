"""How often `judge improve` claims a gain, with and without one to find.

uv run python -m benchmarks.improvement [TRIALS]
uv run --with gepa==0.1.4 python -m benchmarks.improvement --optimisers 40
    uv run python -m benchmarks.improvement --model FOLDER    (a real model; needs `ollama`)
"""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

import django

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("trials", type=int, nargs="?", default=200)
parser.add_argument("--optimisers", action="store_true", help="Compare with two libraries.")
parser.add_argument("--model", type=Path, help="A GGUF file, or a folder of safetensors.")
given = parser.parse_args()
with tempfile.TemporaryDirectory() as home:
    os.environ.update(GOLDSMITH_HOME=home, DJANGO_SETTINGS_MODULE="goldsmith.settings")
    django.setup()
    if given.model:
        import_module(f"{__package__}.local_model").main(given.model, Path(home))
    else:
        name = "optimisers" if given.optimisers else "claims"
        import_module(f"{__package__}.{name}").main(given.trials)
