"""From a judge's definition and one case to a checked decision, through DeepEval.

This package imports nothing else of Goldsmith, and only by relative imports, so a copy of it
rebuilds the same prompt and reaches the same verdict wherever DeepEval is installed.
`connection`, `guard`, `metric`, `decide` and `retries_and_stops` import DeepEval; a web process
may use the rest.
"""

import os

# DeepEval reads these as it is imported. Left alone, it loads .env from the current folder,
# sends telemetry, and lets the environment change how a model answers.
os.environ.update(
    DEEPEVAL_DISABLE_DOTENV="1", DEEPEVAL_TELEMETRY_OPT_OUT="1", DEEPEVAL_MODEL_THINKING="0"
)
