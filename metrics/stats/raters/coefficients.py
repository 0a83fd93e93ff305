"""Coefficients of agreement, each a function of a band × band table or of a stack of them."""

import numpy as np

from metrics.stats.groups import Floats


def nominal(bands: int) -> Floats:
    return 1 - np.eye(bands)


def linear(bands: int) -> Floats:
    return np.abs(np.subtract.outer(np.arange(bands), np.arange(bands))) / (bands - 1)


def quadratic(bands: int) -> Floats:
    return linear(bands) ** 2


def ordinal(coincidences: Floats) -> Floats:
    """Krippendorff's distance: the squared difference between two bands' mean ranks."""
    totals = coincidences.sum(-1)
    ranks = totals.cumsum(-1) - totals / 2
    return (ranks[..., :, None] - ranks[..., None, :]) ** 2


def percent(pairs: Floats) -> Floats:
    return 1 - _observed(pairs, nominal(pairs.shape[-1]))


def kappa(pairs: Floats, distance: Floats) -> Floats:
    """Cohen (1960, 1968) on two raters' table; Fleiss (1971) on a symmetric table of pairs."""
    return 1 - _observed(pairs, distance) / _by_chance(pairs, distance)


def alpha(coincidences: Floats, distance: Floats) -> Floats:
    """Krippendorff (2011): kappa, with chance pairs drawn without replacement."""
    labels = coincidences.sum((-2, -1))
    return 1 - (1 - kappa(coincidences, distance)) * (labels - 1) / labels


def gwet(pairs: Floats, distance: Floats) -> Floats:
    """Gwet (2008, 2014): AC1 with the nominal distance, AC2 with a graded one."""
    bands = pairs.shape[-1]
    shares = _shares(pairs).sum(-1)
    chance = (1 - distance).sum() / (bands * (bands - 1)) * (shares * (1 - shares)).sum(-1)
    return (1 - _observed(pairs, distance) - chance) / (1 - chance)


def _shares(table: Floats) -> Floats:
    return table / table.sum((-2, -1), keepdims=True)


def _observed(table: Floats, distance: Floats) -> Floats:
    return (_shares(table) * distance).sum((-2, -1))


def _by_chance(table: Floats, distance: Floats) -> Floats:
    shares = _shares(table)
    return (shares.sum(-1)[..., :, None] * shares.sum(-2)[..., None, :] * distance).sum((-2, -1))
