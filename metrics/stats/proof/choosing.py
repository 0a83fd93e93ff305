"""Choosing a threshold on the held-out cases, by testing every candidate.

This needs no correction for multiple tests, because each error rate is monotone in the threshold.
If any threshold that is truly over a limit passes by luck, so does the one nearest to that limit.
So the risk is that of a single test (Tong, Feng and Li, 2018).
"""

from dataclasses import dataclass

import numpy as np

from metrics.stats.figures import Figure
from metrics.stats.groups import Floats, count_groups, group_shares
from metrics.stats.rates import upper_bound
from metrics.stats.thresholds import DECIMALS, Judged, Limits
from metrics.stats.verification import bounds, level

# A fixed grid, so that the threshold reveals no sealed score. 0 is left out: a veto would pass.
GRID = np.arange(1, 101) / 100
# Each rate's share of the check's level. Bad answers are few, so theirs is the larger.
FALSE_PASS_SHARE, FALSE_FAIL_SHARE = 0.8, 0.2


@dataclass(frozen=True)
class GridErrors:
    """One side's errors at each threshold of GRID. Each group counts once."""

    errors: Floats
    groups: int

    @property
    def rates(self) -> Floats:
        return self.errors / max(self.groups, 1)


@dataclass(frozen=True)
class Choice:
    """A threshold, and the upper bounds that may be stated for it.

    A rate that was used to choose the threshold looks lower there than it is. The check proves
    only that it is under the limit, so the limit is stored as its bound.
    """

    threshold: float
    false_pass_bound: float
    false_fail_bound: float
    false_pass_proven: bool = False
    false_fail_proven: bool = False

    @property
    def met_limits(self) -> bool:
        return self.false_pass_proven and self.false_fail_proven

    def covers(self, limits: Limits) -> bool:
        """Whether these bounds alone show both rates to be under these limits."""
        return all(self.covers_each(limits))

    def covers_each(self, limits: Limits) -> tuple[bool, bool]:
        return (
            _is_under(self.false_pass_bound, self.false_pass_proven, limits.max_false_pass),
            _is_under(self.false_fail_bound, self.false_fail_proven, limits.max_false_fail),
        )


def _is_under(bound: float, proven: bool, limit: float) -> bool:
    return bound <= limit if proven else bound < limit


def at_fixed_threshold(
    threshold: float, rates: tuple[Figure, Figure], check: int, own: Limits, limits: Limits
) -> Choice:
    """What a check at a fixed threshold may state against `limits`, if it was made for `own`.

    Against its own limits each bound has the whole level, because both must pass. Limits that were
    set afterwards may have been fitted to the result, so they need bounds that hold together. The
    test of its own limits has used the level already: if it failed, nothing tighter than those
    limits can be stated.
    """

    def bound(rate: Figure, share: float) -> float:
        return float(upper_bound((rate.value or 0) * rate.n, rate.n, share * level(check)))

    alone = Choice(threshold, bound(rates[0], 1), bound(rates[1], 1))
    if own.rates == limits.rates:
        return alone
    together = bound(rates[0], FALSE_PASS_SHARE), bound(rates[1], FALSE_FAIL_SHARE)
    false_pass, false_fail = map(min if alone.covers(own) else max, together, own.rates)
    proven = false_pass == own.max_false_pass, false_fail == own.max_false_fail
    return Choice(threshold, false_pass, false_fail, *proven)


def errors_on_grid(judged: Judged) -> tuple[GridErrors, GridErrors]:
    """False passes and false fails. An unscored case is an error at every threshold."""
    bad, good = judged.where(~judged.acceptable), judged.where(judged.acceptable)
    bad_failed, good_failed = _failed(bad, unscored=1.0), _failed(good, unscored=0.0)
    bad_groups = count_groups(bad.groups)
    return (
        GridErrors(np.abs(np.round(bad_groups - bad_failed, DECIMALS)), bad_groups),
        GridErrors(np.round(good_failed, DECIMALS), count_groups(good.groups)),
    )


def _failed(side: Judged, unscored: float) -> Floats:
    scores = np.round(np.nan_to_num(side.scores, nan=unscored), DECIMALS)
    first_to_fail = np.searchsorted(GRID, scores, side="right")
    counts = np.bincount(first_to_fail, group_shares(side.groups), minlength=len(GRID) + 1)
    return counts.cumsum()[:-1]


def choose_on_held_out(held_out: Judged, limits: Limits, check: int, otherwise: float) -> Choice:
    """The middle of the thresholds at which both bounds are under their limits.

    If there is none, take the highest threshold that meets the false-fail limit. Only good cases
    decide that, so the false-pass bound there is unbiased. If no threshold meets the false-fail
    limit, report on the threshold `otherwise`, which must not depend on these cases.
    """
    passed, failed = errors_on_grid(held_out)
    false_pass = _bounds(passed, FALSE_PASS_SHARE * level(check))
    false_fail = _bounds(failed, FALSE_FAIL_SHARE * level(check))
    lenient_enough = np.flatnonzero(false_fail < limits.max_false_fail)
    within = lenient_enough[false_pass[lenient_enough] < limits.max_false_pass]
    if len(within):
        middle = float(GRID[within[(len(within) - 1) // 2]])
        return Choice(middle, limits.max_false_pass, limits.max_false_fail, True, True)
    if len(lenient_enough):
        at = lenient_enough[-1]
        return Choice(float(GRID[at]), float(false_pass[at]), limits.max_false_fail, False, True)
    passes_bound, _ = bounds(held_out, otherwise, check, FALSE_PASS_SHARE)
    _, fails_bound = bounds(held_out, otherwise, check, FALSE_FAIL_SHARE)
    return Choice(otherwise, passes_bound, fails_bound)


def _bounds(side: GridErrors, tail: float) -> Floats:
    errors, at = np.unique(side.errors, return_inverse=True)  # most thresholds share a count
    return upper_bound(errors, side.groups, tail)[at]
