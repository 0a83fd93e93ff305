"""What a judge made of one case."""

from dataclasses import dataclass
from typing import Any

from .failures import Cause


@dataclass(frozen=True)
class Decision:
    """A score from 0 to 1, or else the cause of there being none."""

    score: float | None = None
    stated: float | None = None
    reason: str = ""
    vetoed: bool = False
    cause: Cause | None = None
    retry_after: float | None = None
    model: str = ""
    calls: int = 0  # that the model answered
    has_logprobs: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0


def missing_fields(fields: list[str], content: dict[str, Any]) -> list[str]:
    """DeepEval takes an empty list, but no conversation without turns."""
    return [f for f in fields if content.get(f) is None or (f == "turns" and not content[f])]


def is_silent(fields: list[str], content: dict[str, Any]) -> bool:
    """DeepEval will not judge an empty answer, but that is the application's failure."""
    return "actual_output" in fields and content.get("actual_output") == ""
