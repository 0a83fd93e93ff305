"""Whether one judge's errors cost significantly less than another's, on the same cases."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from metrics.stats.confusion import error_rates, mistakes
from metrics.stats.figures import TAIL, Figure, figure, undefined
from metrics.stats.groups import Bools, numbered
from metrics.stats.thresholds import Judged, Limits, choose_threshold

# One-sided. Well under 2.5%, because Student's interval is only approximate here.
LEVEL = 0.015


@dataclass(frozen=True)
class Candidate:
    judged: Judged
    threshold: float
    chosen_on_gold: bool = False  # or else a person fixed the threshold

    @property
    def mistakes(self) -> Bools:
        return mistakes(self.judged, self.threshold)

    def cost(self, false_pass_cost: float) -> float:
        """The total cost of this judge's errors, where a false fail costs 1."""
        wrong, good = self.mistakes, self.judged.acceptable
        return float(false_pass_cost * (wrong & ~good).sum() + (wrong & good).sum())


def cost_per_case(one: Candidate, false_pass_cost: float) -> Figure:
    perfect = Candidate(replace(one.judged, scores=one.judged.acceptable.astype(float)), 0.5)
    found = cost_difference(one, perfect, false_pass_cost)
    return replace(found, low=max(found.low, 0.0))


def cost_difference(
    new: Candidate, old: Candidate, false_pass_cost: float, tail: float = TAIL
) -> Figure:
    """New minus old cost per case, where a false fail costs 1. A missing score is an error."""
    cases = new.judged
    if not len(cases.groups):
        return undefined("No case with gold has been given to both judges.")
    price, groups = np.where(cases.acceptable, 1.0, false_pass_cost), numbered(cases.groups)
    differences = price * new.mistakes - price * old.mistakes
    mean, dearest = differences.mean(), max(false_pass_cost, 1.0)
    residuals = np.bincount(groups, differences - mean)
    if (n := len(residuals)) == 1:
        return figure(mean, -dearest, dearest, n)
    # A small sample may have missed errors of the costliest kind, so the variance is padded with
    # one such error, or with the square root of the mean group size of them.
    unseen = dearest**2 * len(differences) / n
    error = np.sqrt(((residuals**2).sum() + unseen) * n / (n - 1)) / len(differences)
    margin = stdtrit(n - 1, 1 - tail) * error
    return figure(mean, mean - margin, mean + margin, n)


def better_of(
    new: Candidate, old: Candidate, false_pass_cost: float, among: int = 2
) -> Literal["new", "old"] | None:
    """Which judge has a significantly lower cost, or None if neither has.

    Where the two were picked from `among` judges, all their pairs share the level (Bonferroni).
    """
    level = LEVEL / math.comb(among, 2)
    if beats(new, old, false_pass_cost, level):
        return "new"
    return "old" if beats(old, new, false_pass_cost, level) else None


def beats(one: Candidate, other: Candidate, false_pass_cost: float, level: float = LEVEL) -> bool:
    rivals = [other]
    if other.chosen_on_gold:
        # One unlucky false pass on tune can push a chosen threshold far up. So `other` must also
        # lose at the threshold that costs it least on these cases.
        cheapest = choose_threshold(other.judged, Limits(false_pass_cost, 1.0, 1.0))
        rivals.append(replace(other, threshold=cheapest))
    costs_less = all(
        cost_difference(one, rival, false_pass_cost, level).high < 0 for rival in rivals
    )
    # The cost counts cases and the rates count groups, so the two could point different ways.
    own, others = (error_rates(each.judged, each.threshold) for each in (one, other))
    return costs_less and any(
        (mine.value or 0.0) < (theirs.value or 0.0)
        for mine, theirs in zip(own, others, strict=True)
    )
