"""The tests behind the watch's quality alarms: are the latest batches worse than the usual ones?

Both tests try each batch as the start of the fall, and are repeated for each new batch. The strict
thresholds allow for that; `python -m benchmarks.watch_alarms` measures their false alarms.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import hypergeom

REMEMBERED = 52  # batches
STANDARD_ERRORS = 4  # how far the judge's pass rate must fall to raise an alarm
SAMPLE_LEVEL = 0.00002  # the p-value at which the reviewers' labels raise one
# An alarm ends once the latest batches are this many standard errors above the fallen ones, and at
# most that many below the usual ones.
RECOVERED_BY, STILL_DOWN_BY = 2.5, 1
# The standard deviation between batches, since traffic varies even if the application does not. On
# the arcsine scale, 0.014 is about one point at a pass rate of 85%. The estimate starts from
# `FIRST_SPREAD`, which weighs as much as `FIRST_WEIGHT` batches.
LEAST_SPREAD, FIRST_SPREAD, FIRST_WEIGHT = 0.034, 0.04, 8
LARGEST_STEP = 3  # in standard deviations: a larger step between batches counts as this large
MEDIAN_OF_A_SQUARE = 0.455  # of a standard normal variable

Floats = NDArray[np.float64]
# From each batch's hits and size, the index of the batch where the share of hits fell, or None.
FallTest = Callable[[ArrayLike, ArrayLike], int | None]


class Fall(NamedTuple):
    """Batches are given by their index."""

    usual: list[int]
    fallen: list[int]
    seen_at: int


def falls(hits: ArrayLike, sizes: ArrayLike, test: FallTest) -> Iterator[Fall | None]:
    """The fall that stands after each batch, if any.

    Fallen batches never join the usual ones, so an incident lowers neither the level that is
    expected later nor the sensitivity to the next fall.
    """
    hit, size = np.asarray(hits), np.asarray(sizes)
    usual: list[int] = []
    fallen: list[int] = []
    seen_at = 0
    for batch in range(len(size)):
        (fallen or usual).append(batch)
        if not fallen:
            if start := test(hit[usual], size[usual]):
                usual, fallen, seen_at = usual[:start], usual[start:], batch
            else:
                usual = usual[_lasting_rise(hit[usual], size[usual], test) :]
        elif start := _recovery(hit, size, usual, fallen):
            usual, fallen = usual + fallen[start:], []
        elif start := test(hit[fallen], size[fallen]):  # it has fallen further
            fallen, seen_at = fallen[start:], batch
        yield Fall([*usual], [*fallen], seen_at) if fallen else None


def fall_in_pass_rate(passed: ArrayLike, groups: ArrayLike) -> int | None:
    """A batch's variance is its sampling variance plus a variance between batches."""
    level, own = _on_the_arcsine_scale(passed, groups)
    if len(level) < 2:
        return None
    # A row for each possible start, a column for each batch.
    weights = 1 / (own + _between(level, own)[:, None])
    before = np.tril(weights)
    z = _standard_errors_apart(level, before, weights - before)
    return int(z.argmax()) + 1 if z.max() >= STANDARD_ERRORS else None


def fall_in_samples(acceptable: ArrayLike, labelled: ArrayLike) -> int | None:
    """By Fisher's exact test."""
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


def _lasting_rise(hits: Floats, sizes: Floats, test: FallTest) -> int:
    """Where the share rose, or 0. The rise has to show without its first batch too."""
    if not (start := test(sizes - hits, sizes)):
        return 0
    return start if test(np.delete(sizes - hits, start), np.delete(sizes, start)) == start else 0


def _recovery(hits: Floats, sizes: Floats, usual: list[int], fallen: list[int]) -> int:
    """The index in `fallen` from which the share is back at its usual level, or 0."""
    level, own = _on_the_arcsine_scale(hits, sizes)
    between = _between(level[usual], own[usual]).mean() if usual[1:] else FIRST_SPREAD**2
    weights, batch = 1 / (own + between), np.arange(len(level))
    since = weights * np.isin(batch, fallen)
    latest = since * (batch >= np.array(fallen[1:])[:, None])
    up = _standard_errors_apart(level, latest, since - latest)
    down = _standard_errors_apart(level, weights * np.isin(batch, usual), latest)
    up[down > STILL_DOWN_BY] = 0
    return int(up.argmax()) + 1 if up.max() >= RECOVERED_BY else 0


def _on_the_arcsine_scale(hits: ArrayLike, sizes: ArrayLike) -> tuple[Floats, Floats]:
    """Each share, and its sampling variance, which does not depend on it (Anscombe, 1948)."""
    size = np.asarray(sizes, dtype=float)
    return np.arcsin(np.sqrt((np.asarray(hits) + 3 / 8) / (size + 3 / 4))), 1 / (4 * size + 2)


def _between(level: Floats, own: Floats) -> Floats:
    """The variance between batches, estimated once without each step from a batch to the next."""
    squares, sampling = np.diff(level) ** 2 / 2, (own[1:] + own[:-1]) / 2
    # The lower median, and only of several steps: one odd batch makes two large ones.
    typical = np.sort(squares)[(len(squares) - 1) // 2] / MEDIAN_OF_A_SQUARE * (len(squares) > 4)
    largest = LARGEST_STEP**2 * np.maximum(typical, sampling + LEAST_SPREAD**2)
    steps = np.minimum(squares, largest) - sampling
    total = FIRST_WEIGHT * FIRST_SPREAD**2 + steps.sum() - steps
    return np.maximum(total / (FIRST_WEIGHT + len(steps) - 1), LEAST_SPREAD**2)


def _standard_errors_apart(level: Floats, higher: Floats, lower: Floats) -> Floats:
    """How far one weighted mean is above another, for each row of weights."""
    gap = higher @ level / higher.sum(-1) - lower @ level / lower.sum(-1)
    return np.asarray(gap / np.sqrt(1 / higher.sum(-1) + 1 / lower.sum(-1)))
