"""Means of bounded values, and paired differences, that count each group once."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from metrics.stats.figures import TAIL, Figure, figure, undefined
from metrics.stats.groups import group_means


def grouped_mean(
    values: ArrayLike,
    groups: ArrayLike,
    *,
    within: tuple[float, float] = (0.0, 1.0),
    empty: str = "There are no cases.",
) -> Figure:
    """The mean of the groups' means, with Student's interval. Its n is the number of groups.

    The variance includes half an imaginary group at each end of the range (Agresti and Min, 2005).
    Otherwise a sample of equal values would give an interval of zero width.
    """
    means = group_means(values, groups)
    n = len(means)
    if n == 0:
        return undefined(empty)
    mean = means.mean()
    if n == 1:
        return figure(mean, *within, n)
    squares = ((means - mean) ** 2).sum() + ((np.array(within) - mean) ** 2).mean()
    margin = stdtrit(n - 1, 1 - TAIL) * np.sqrt(squares / (n - 1) / n)
    return figure(mean, max(mean - margin, within[0]), min(mean + margin, within[1]), n)


def paired_difference(
    first: ArrayLike,
    second: ArrayLike,
    groups: ArrayLike,
    *,
    span: float = 1.0,
    empty: str = "There are no cases.",
) -> Figure:
    """The mean of `first - second`, for values on a scale that is `span` wide."""
    differences = np.asarray(first, dtype=float) - np.asarray(second, dtype=float)
    return grouped_mean(differences, groups, within=(-span, span), empty=empty)
