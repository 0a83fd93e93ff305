"""What a judge made of one case."""

import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from .failures import ErrorCause
from .reading import PLACES


@dataclass(frozen=True)
class JudgeDecision:
    """A score from 0 to 1, or else the cause of there being none."""

    score: float | None = None
    stated: float | None = None
    reason: str = ""
    vetoed: bool = False
    cause: ErrorCause | None = None
    retry_after: float | None = None
    model: str = ""
    calls: int = 0  # that the model answered
    has_logprobs: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0


def missing_fields(fields: list[str], content: Mapping[str, object]) -> list[str]:
    """DeepEval takes an empty list, but no conversation without turns."""
    return [f for f in fields if content.get(f) is None or (f == "turns" and not content[f])]


def is_silent(fields: list[str], content: Mapping[str, object]) -> bool:
    """DeepEval will not judge an empty answer, but that is the application's failure."""
    return "actual_output" in fields and content.get("actual_output") == ""


# Each gives a score, so that a panel is calibrated like any judge. At every threshold, more than
# half of the scores pass when the lower median does, and all of them when the least does.
AGGREGATES: dict[str, Callable[[list[float]], float]] = {
    "median": statistics.median,
    "majority": statistics.median_low,
    "all": min,
}


def together(votes: list[JudgeDecision], aggregate: str) -> JudgeDecision:
    """A veto is not outvoted, and a panel with a member missing is another panel."""
    decisive = [vote for vote in votes if vote.vetoed] or [vote for vote in votes if vote.cause]
    if decisive:
        return decisive[0]
    scores = [vote.score for vote in votes if vote.score is not None]
    if len(scores) < len(votes):
        return JudgeDecision()  # a member has not been asked yet
    score = round(AGGREGATES[aggregate](scores), PLACES)
    return JudgeDecision(score, reason=" / ".join(vote.reason for vote in votes))
