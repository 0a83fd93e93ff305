"""What a model's name says about the requests that it takes, and about its price.

DeepEval's table knows exact names only. Here `openai/gpt-4o-mini` and `gpt-4.1-2025-04-14` are
found under the model that they stand for.
"""

import re
from typing import Any

from metrics.judge.engine.definition import Model, Sends

MOST_LOGPROBS = {"openai": 20, "azure": 5}
LISTED_FAMILIES = re.compile(r"gpt-\d|o\d|claude-|gemini-")
SNAPSHOT = re.compile(r"[-@](\d{4}-\d\d-\d\d|\d{8}|\d{3}|latest)$")
# These refuse a temperature, or in Gemini's case work best without one.
REASONING = re.compile(r"o\d|gpt-[5-9](?!.*chat)|gemini-[3-9]")


def usual_sends(model: Model, temperature_given: bool) -> Sends | None:
    """The request settings to use until the policy is tested. None means DeepEval's defaults."""
    name, listed = _own_name(model), listing(model)
    takes = listed.supports_temperature if listed else not REASONING.match(name)
    temperature = takes or (temperature_given and name.startswith("gemini"))
    if model.provider in ("ollama", "gemini"):
        return Sends(temperature=temperature or model.provider == "ollama", structured=True)
    if listed is None:
        is_deepevals = temperature and model.provider != "anthropic"
        return None if is_deepevals else Sends(temperature=temperature)
    most = MOST_LOGPROBS.get(model.provider, 0)
    logprobs = min(most, listed.max_log_probs or most) if listed.supports_log_probs else 0
    if model.provider != "azure" and model.name in _tables()[model.provider]:
        return None
    structured = bool(listed.supports_structured_outputs)
    return Sends(temperature=temperature, top_logprobs=logprobs, structured=structured)


def listed_prices(model: Model) -> tuple[float, float] | None:
    """Dollars a million tokens, read and written."""
    listed = listing(model)
    if not (listed and listed.input_price and listed.output_price):
        return None
    return round(listed.input_price * 1e6, 6), round(listed.output_price * 1e6, 6)


def listing(model: Model) -> Any:
    """DeepEval's entry for the model, or None."""
    name = _own_name(model)
    if model.provider == "ollama" or not LISTED_FAMILIES.match(name):
        return None
    undated = SNAPSHOT.sub("", name)
    # Gateways write claude-sonnet-4.5 for claude-sonnet-4-5.
    names = name, undated, undated.replace(".", "-")
    return next((table[n] for n in names for table in _tables().values() if n in table), None)


def _own_name(model: Model) -> str:
    return model.name.rpartition("/")[2].lower()


def _tables() -> dict[str, Any]:
    # Only now: DeepEval takes seconds to import.
    from deepeval.models.llms import constants

    return {
        "openai": constants.OPENAI_MODELS_DATA,
        "anthropic": constants.ANTHROPIC_MODELS_DATA,
        "gemini": constants.GEMINI_MODELS_DATA,
    }
