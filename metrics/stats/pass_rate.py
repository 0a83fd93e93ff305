"""A batch's true pass rate, from the judge's verdicts and gold on a random sample."""

import numpy as np

from metrics.stats.figures import Figure, figure, undefined
from metrics.stats.groups import Bools, Ints, members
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
    """The rate over a whole batch, of which a sample could reach only `size` cases.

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


def _stratum(gold: Bools, size: int) -> tuple[float, float, float]:
    """Clopper and Pearson's interval, narrowed as the sample comes to be the whole stratum."""
    rate, exact = gold.mean(), exact_rate(gold.sum(), len(gold))
    unseen = np.sqrt((size - len(gold)) / max(size - 1, 1))
    return rate, rate - (rate - exact.low) * unseen, rate + (exact.high - rate) * unseen
