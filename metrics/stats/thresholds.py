"""The judge's errors at every threshold, and the threshold that costs least."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from metrics.stats.groups import Bools, Floats, Ints, group_shares

DECIMALS = 9


@dataclass(frozen=True)
class Limits:
    """What a false pass costs in false fails, and the highest rate of each that a team accepts."""

    false_pass_cost: float = 5.0
    max_false_pass: float = 0.1
    max_false_fail: float = 0.3

    @property
    def rates(self) -> tuple[float, float]:
        return self.max_false_pass, self.max_false_fail


@dataclass(frozen=True)
class Judged:
    """Cases with gold. An unscored case has the score NaN."""

    scores: Floats
    acceptable: Bools
    groups: Ints

    def where(self, keep: Bools | Ints) -> "Judged":
        return Judged(self.scores[keep], self.acceptable[keep], self.groups[keep])

    def scored(self) -> "Judged":
        return self.where(~np.isnan(self.scores))


@dataclass(frozen=True)
class Sweep:
    """Entry i holds for every threshold above `above[i]` and up to `up_to[i]`."""

    above: Floats
    up_to: Floats
    false_pass: Floats
    false_fail: Floats
    false_pass_rate: Floats
    false_fail_rate: Floats

    def within(self, limits: Limits) -> Bools:
        return passes(limits.max_false_pass, self.false_pass_rate) & passes(
            limits.max_false_fail, self.false_fail_rate
        )


def passes(scores: ArrayLike, threshold: ArrayLike) -> Bools:
    """Score ≥ threshold. Both are rounded first, so that 0.1 + 0.7 reaches 0.8."""
    return np.round(np.asarray(scores), DECIMALS) >= np.round(np.asarray(threshold), DECIMALS)


def band_positions(scores: Floats, first_scores: ArrayLike) -> Ints:
    """Each 0–1 score's band: the last one whose first score, out of 10, it reaches."""
    return passes(scores[:, None], np.asarray(first_scores) / 10).sum(1) - 1


def sweep(judged: Judged) -> Sweep:
    """Every distinct outcome that a threshold from 0 to 1 can have, in one sort."""
    judged = judged.scored()
    scores = np.round(judged.scores, DECIMALS)
    up_to = np.unique(np.r_[scores, 1.0])
    levels = np.searchsorted(up_to, scores)

    def failed(side: Bools, weights: Floats | None = None) -> Floats:
        at_level = np.bincount(levels[side], weights, minlength=len(up_to))
        return at_level.cumsum() - at_level

    def failed_rate(side: Bools) -> Floats:
        shares = group_shares(judged.groups[side])
        return failed(side, shares / shares.sum())

    good, bad = judged.acceptable, ~judged.acceptable
    return Sweep(
        above=np.r_[0.0, up_to[:-1]],
        up_to=up_to,
        false_pass=bad.sum() - failed(bad),
        false_fail=failed(good),
        false_pass_rate=bad.any() - failed_rate(bad),
        false_fail_rate=failed_rate(good),
    )


def can_choose_threshold(judged: Judged) -> bool:
    """It takes good and bad answers, and two different scores to put a threshold between."""
    judged = judged.scored()
    return len(set(judged.acceptable)) == 2 and len(set(np.round(judged.scores, DECIMALS))) > 1


def choose_threshold(judged: Judged, limits: Limits, otherwise: float = 0.5) -> float:
    """The cheapest threshold within the limits, or the cheapest overall if none is within them.

    Only a gap between two scores is a candidate: a threshold that passes every answer, or fails
    every one, can cost least and yet judges nothing. A tie goes to the widest gap, then to the
    stricter one.
    """
    if not can_choose_threshold(judged):
        return otherwise
    swept = sweep(judged)
    cost = np.round(swept.false_pass * limits.false_pass_cost + swept.false_fail, DECIMALS)
    width = np.round(swept.up_to - swept.above, DECIMALS)
    barred = swept.above >= np.round(np.nanmax(judged.scores), DECIMALS)
    barred[0] = True
    best = np.lexsort((-swept.up_to, -width, cost, ~swept.within(limits), barred))[0]
    return _middle(swept.above[best], swept.up_to[best])


def _middle(above: float, up_to: float) -> float:
    """A threshold near the middle of two neighbouring scores, with as few digits as possible."""
    for digits in range(3, DECIMALS + 1):
        middle = round(float(above + up_to) / 2, digits)
        if above < middle and abs(2 * middle - above - up_to) <= (up_to - above) / 10:
            return middle
    return float(up_to)
