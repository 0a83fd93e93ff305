"""Which slices have significantly more errors than the whole, allowing for multiple tests."""

import numpy as np

from metrics.stats.figures import Figure
from metrics.stats.groups import Bools, Floats
from metrics.stats.rates import chance_of_at_least

# With fewer groups, the upper bound is over 30% even if there is no error.
FEWEST_GROUPS = 10
FALSE_ALARMS = 0.05


def alarms(rates: list[Figure], overall: list[float]) -> Bools:
    """Exact one-sided tests of each rate against its overall rate, under Holm's (1979) rule."""
    groups = np.array([rate.n for rate in rates])
    errors = np.array([rate.value or 0.0 for rate in rates]) * groups
    p = chance_of_at_least(errors, groups, overall)
    tested, raised = groups >= FEWEST_GROUPS, np.zeros(len(rates), dtype=bool)
    raised[tested] = holm(p[tested])
    return raised


def holm(p: Floats) -> Bools:
    order, rejected = np.argsort(p), np.zeros(len(p), dtype=bool)
    rejected[order] = np.logical_and.accumulate(p[order] * np.arange(len(p), 0, -1) <= FALSE_ALARMS)
    return rejected
