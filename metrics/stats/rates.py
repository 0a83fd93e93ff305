"""Rates that count each group once, with exact intervals."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv

from metrics.stats.figures import TAIL, Figure, figure, undefined
from metrics.stats.groups import Floats, group_means


def upper_bound(hits: ArrayLike, n: ArrayLike, tail: float = TAIL) -> Floats:
    """Clopper and Pearson (1934). A group that is partly a hit adds a fraction to `hits`."""
    hits = np.asarray(hits, dtype=float)
    misses = np.asarray(n) - hits
    return np.where(misses > 1e-9, betaincinv(hits + 1, misses, 1 - tail), 1.0)


def lower_bound(hits: ArrayLike, n: ArrayLike, tail: float = TAIL) -> Floats:
    return 1 - upper_bound(np.subtract(n, hits), n, tail)


def chance_of_at_least(hits: ArrayLike, n: ArrayLike, rate: ArrayLike) -> Floats:
    """The exact one-sided p-value: the chance of so many hits or more, if the rate is as given."""
    hits = np.asarray(hits, dtype=float)
    return np.where(hits > 0, betainc(hits, np.asarray(n) - hits + 1, np.asarray(rate)), 1.0)


def exact_rate(hits: float, n: int, tail: float = TAIL) -> Figure:
    low, high = lower_bound(hits, n, tail), upper_bound(hits, n, tail)
    return figure(hits / n, float(low), float(high), n)


def grouped_rate(
    hits: ArrayLike, groups: ArrayLike, *, empty: str = "There are no cases.", tail: float = TAIL
) -> Figure:
    """The mean of the groups' own rates. Its n is the number of groups."""
    rates = group_means(hits, groups)
    return exact_rate(rates.sum(), len(rates), tail) if len(rates) else undefined(empty)
