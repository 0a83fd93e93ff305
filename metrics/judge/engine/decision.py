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
    """An empty list counts as present, except for `turns`, which DeepEval refuses if empty."""
    return [f for f in fields if content.get(f) is None or (f == "turns" and not content[f])]


def is_silent(fields: list[str], content: Mapping[str, object]) -> bool:
    """Whether the answer is empty. DeepEval refuses to judge that, so Goldsmith scores it 0."""
    return "actual_output" in fields and content.get("actual_output") == ""


# Each gives a score, so that a panel is calibrated like any judge. At every threshold, more than
# half of the scores pass when the lower median does, and all of them when the least does.
AGGREGATES: dict[str, Callable[[list[float]], float]] = {
    "median": statistics.median,
    "majority": statistics.median_low,
    "all": min,
}


def together(votes: list[JudgeDecision], aggregate: str) -> JudgeDecision:
    """A panel's decision. One member's veto scores 0, and one member's error gives no score."""
    decisive = [vote for vote in votes if vote.vetoed] or [vote for vote in votes if vote.cause]
    if decisive:
        return decisive[0]
    scores = [vote.score for vote in votes if vote.score is not None]
    if len(scores) < len(votes):
        return JudgeDecision()  # a member has not been asked yet
    score = round(AGGREGATES[aggregate](scores), PLACES)
    return JudgeDecision(score, reason=" / ".join(vote.reason for vote in votes))
