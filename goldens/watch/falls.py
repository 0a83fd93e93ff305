"""Whether the latest batches are worse than the earlier ones, by more than chance explains.

Both tests try every batch as the first of the worse ones, and are repeated as each batch comes.
Their levels allow for that: `python -m benchmarks.watch_alarms` measures a year of them.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import hypergeom

REMEMBERED = 52  # batches
STANDARD_ERRORS, SAMPLE_LEVEL = 4, 0.00006
# The traffic differs from batch to batch even if the application does not. This much is always
# allowed for. It is on the arcsine scale: about two points, at a pass rate of 85%.
LEAST_SPREAD = 0.028


def fall_in_pass_rate(rates: ArrayLike, groups: ArrayLike) -> int | None:
    """The position from which the judge's pass rates are lower, if they are.

    Each batch has the variance of its independent `groups`, and a variance between batches. That
    is estimated from the steps from batch to batch, less the step that is being tested.
    """
    sizes = np.asarray(groups, dtype=float)
    if len(sizes) < 2:
        return None
    # Anscombe (1948): on this scale the variance does not depend on the rate.
    level = np.arcsin(np.sqrt((np.asarray(rates) * sizes + 3 / 8) / (sizes + 3 / 4)))
    own = 1 / (4 * sizes + 2)
    steps = (np.diff(level) ** 2 - own[1:] - own[:-1]) / 2
    between = (steps.sum() - steps) / max(len(steps) - 1, 1)
    # A row for each possible start, a column for each batch.
    weights = 1 / (own + np.maximum(between, LEAST_SPREAD**2)[:, None])
    before = np.tril(weights)
    after = weights - before
    fall = before @ level / before.sum(1) - after @ level / after.sum(1)
    z = fall / np.sqrt(1 / before.sum(1) + 1 / after.sum(1))
    return int(z.argmax()) + 1 if z.max() >= STANDARD_ERRORS else None


def fall_in_samples(acceptable: ArrayLike, labelled: ArrayLike) -> int | None:
    """The position from which fewer sampled cases are acceptable, by Fisher's exact test."""
    good, every = (np.cumsum(np.asarray(each)[::-1])[::-1] for each in (acceptable, labelled))
    if len(every) < 2:
        return None
    bad, expected = every - good, every * (1 - good[0] / every[0])
    # The exact chance is slow to work out, and cannot be small within two standard errors.
    spread = np.sqrt(expected * good[0] / every[0] * (1 - every / every[0]))
    starts = np.flatnonzero(bad[1:] > expected[1:] + 2 * spread[1:]) + 1
    if not len(starts):
        return None
    chance = hypergeom.sf(bad[starts] - 1, every[0], bad[0], every[starts])
    return int(starts[chance.argmin()]) if chance.min() <= SAMPLE_LEVEL else None
