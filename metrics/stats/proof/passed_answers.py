"""How many of the answers that a judge passes are bad. It needs a random sample."""

import numpy as np

from metrics.stats.groups import group_shares
from metrics.stats.proof.choosing import GRID, Choice
from metrics.stats.rates import upper_bound
from metrics.stats.thresholds import Judged, passes
from metrics.stats.verification import level


def bad_among_passed(
    sample: Judged, threshold: float, check: int, choice: Choice | None = None
) -> float:
    """The upper bound on that share. A group counts once, and an unscored bad answer as passed.

    `choice` is given if this sample chose the threshold. The share is not monotone in the
    threshold, so the bound must allow for that.
    """
    weights, good = group_shares(sample.groups), sample.acceptable
    passed = passes(sample.scores, threshold) | (np.isnan(sample.scores) & ~good)
    wrongly, rightly = weights[passed & ~good].sum(), weights[passed & good].sum()
    tail = level(check)
    if choice and choice.met_limits:  # any threshold of the grid could have been chosen
        tail /= len(GRID)
    elif choice and choice.false_fail_proven:
        # The threshold was fitted to the good cases, so assume the worst false-fail rate allowed.
        rightly = min(rightly, weights[good].sum() * (1 - choice.false_fail_bound))
    return float(upper_bound(wrongly, wrongly + rightly, tail))
