"""A batch's true pass rate, from the judge's verdicts and gold on a random sample."""

import numpy as np
from scipy.special import ndtri, stdtrit

from metrics.stats.figures import TAIL, Figure, figure, undefined
from metrics.stats.groups import Bools, Ints, count_groups, members, numbered
from metrics.stats.rates import exact_rate

NO_SAMPLE = "No random sample of the batch has gold yet."


def corrected_pass_rate(verdicts: Ints, sampled: Bools, acceptable: Bools) -> Figure:
    """Stratified prediction-powered inference (Fisch and others, 2024), with exact strata.

    `verdicts` sorts every case of the batch into strata, such as passed, failed and unscored.
    `acceptable` is read only where `sampled`. The sample is drawn case by case from a finite
    batch, so groups add no error. The strata's intervals join as in Zou and Donner (2008).
    """
    if not sampled.any():
        return undefined(NO_SAMPLE)
    overall = acceptable[sampled].mean()
    value = below = above = 0.0
    for stratum in members(verdicts):
        weight, gold = len(stratum) / len(verdicts), acceptable[stratum[sampled[stratum]]]
        rate, low, high = _stratum(gold, len(stratum)) if len(gold) else (overall, 0.0, 1.0)
        value += weight * rate
        below += (weight * (rate - low)) ** 2
        above += (weight * (high - rate)) ** 2
    return figure(value, max(value - below**0.5, 0), min(value + above**0.5, 1), sampled.sum())


def with_the_rest(
    sampled_from: Figure, size: int, acceptable: int, unacceptable: int, unknown: int
) -> Figure:
    """The rate over a whole batch, when the sample was drawn from only `size` of its cases.

    The other cases are counted by their own gold. Those without gold widen the interval.
    """
    if sampled_from.value is None:
        return sampled_from
    total = size + acceptable + unacceptable + unknown
    return figure(
        (sampled_from.value * (size + unknown) + acceptable) / total,
        (sampled_from.low * size + acceptable) / total,
        (sampled_from.high * size + acceptable + unknown) / total,
        sampled_from.n,
    )


def rate_difference(before: Bools, after: Bools, clusters: tuple[Ints, Ints]) -> Figure:
    """The rate of `after` less that of `before`, with an interval that counts each cluster once.

    A cluster on both sides, such as an input that was answered twice, is treated as a pair. The
    variance includes one imaginary cluster that rose and one that fell (Bonett and Price, 2012),
    so that the interval is valid when few clusters differ.
    """
    sides = [count_groups(side) for side in clusters]
    if min(sides) < 2:
        return undefined("Each batch needs verdicts on two or more independent cases.")
    codes = numbered(np.concatenate(clusters))
    shares = np.r_[(before.mean() - before) / len(before), (after - after.mean()) / len(after)]
    sums = np.bincount(codes, shares)
    variance = (sums**2).sum() * len(sums) / (len(sums) - 1) + sum(1 / n**2 for n in sides)
    value, half = after.mean() - before.mean(), stdtrit(min(sides) - 1, 1 - TAIL) * variance**0.5
    return figure(value, max(value - half, -1), min(value + half, 1), len(codes))


def corrected_difference(before: Figure, after: Figure, groups: tuple[int, int]) -> Figure:
    """`after` minus `before`, with their intervals combined as in Zou and Donner (2008).

    Each interval is for its batch only. A batch is itself a sample of what its version could
    answer, so that sampling variance is added, from each batch's number of `groups`.
    """
    if before.value is None or after.value is None:
        return before if before.value is None else after
    spread = ndtri(1 - TAIL) ** 2 * sum(
        rate * (1 - rate) / n for rate, n in zip((before.value, after.value), groups, strict=True)
    )
    below = ((after.value - after.low) ** 2 + (before.high - before.value) ** 2 + spread) ** 0.5
    above = ((after.high - after.value) ** 2 + (before.value - before.low) ** 2 + spread) ** 0.5
    value = after.value - before.value
    return figure(value, max(value - below, -1), min(value + above, 1), before.n + after.n)


def _stratum(gold: Bools, size: int) -> tuple[float, float, float]:
    """Clopper and Pearson's interval, with a finite-population correction."""
    rate, exact = gold.mean(), exact_rate(gold.sum(), len(gold))
    unseen = np.sqrt((size - len(gold)) / max(size - 1, 1))
    return rate, rate - (rate - exact.low) * unseen, rate + (exact.high - rate) * unseen
