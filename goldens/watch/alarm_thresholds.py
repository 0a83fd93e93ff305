"""The tests behind the watch's quality alarms: are the latest batches worse than earlier ones?

Both tests try each batch as the start of the fall, and are repeated for each new batch. The strict
thresholds allow for that; `python -m benchmarks.watch_alarms` measures their false alarms.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import hypergeom

REMEMBERED = 52  # batches
STANDARD_ERRORS = 4  # how far the judge's pass rate must fall to raise an alarm
SAMPLE_LEVEL = 0.00006  # the p-value at which the reviewers' labels raise one
# The least standard deviation assumed between batches, since traffic varies even if the application
# does not. It is on the arcsine scale: about two points, at a pass rate of 85%.
LEAST_SPREAD = 0.028


def fall_in_pass_rate(rates: ArrayLike, groups: ArrayLike) -> int | None:
    """The index of the batch where the judge's pass rate fell, or None.

    A batch's variance is its sampling variance plus a variance between batches. The latter is
    estimated from the differences between consecutive batches, except the one being tested.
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
    """The index of the batch where the acceptable share fell (Fisher's exact test), or None."""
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
