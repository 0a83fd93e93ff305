"""Several votes on one case, as one decision."""

import statistics
from collections.abc import Callable

from .decision import Decision
from .reading import PLACES

# Each gives a score, so that a panel is calibrated like any judge. At every threshold, more than
# half of the scores pass when the lower median does, and all of them when the least does.
AGGREGATES: dict[str, Callable[[list[float]], float]] = {
    "median": statistics.median,
    "majority": statistics.median_low,
    "all": min,
}


def together(votes: list[Decision], aggregate: str) -> Decision:
    """A veto is not outvoted, and a panel with a member missing is another panel."""
    decisive = [vote for vote in votes if vote.vetoed] or [vote for vote in votes if vote.cause]
    if decisive:
        return decisive[0]
    scores = [vote.score for vote in votes if vote.score is not None]
    if len(scores) < len(votes):
        return Decision()  # a member has not been asked yet
    score = round(AGGREGATES[aggregate](scores), PLACES)
    return Decision(score, reason=" / ".join(vote.reason for vote in votes))
