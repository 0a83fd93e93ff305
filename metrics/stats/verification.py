"""The held-out test, and its chance of passing."""

import numpy as np
from scipy.stats import betabinom

from metrics.stats.confusion import NO_ACCEPTABLE, NO_UNACCEPTABLE, error_rates
from metrics.stats.figures import TAIL, Figure, undefined
from metrics.stats.groups import numbered
from metrics.stats.raters.resampling import SEED
from metrics.stats.rates import exact_rate, upper_bound
from metrics.stats.thresholds import Judged, Limits, choose_threshold

SPLITS = 20


def level(check: int) -> float:
    """A check's significance level: 2.5%, then 1.25% and so on, which sum to under 5%."""
    return TAIL * 0.5 ** (check - 1)


def bounds(held_out: Judged, threshold: float, check: int, share: float = 1) -> tuple[float, float]:
    """The upper bounds on the false-pass and false-fail rates. With no evidence, a bound is 1."""
    false_pass, false_fail = (
        1.0 if rate.value is None else rate.high
        for rate in error_rates(held_out, threshold, share * level(check))
    )
    return false_pass, false_fail


def under_limits(false_pass_bound: float, false_fail_bound: float, limits: Limits) -> bool:
    return false_pass_bound < limits.max_false_pass and false_fail_bound < limits.max_false_fail


def reachable_bound(
    rate: float, groups: int, check: int = 1, lost: float = 0, share: float = 1
) -> float:
    """The bound that a check of this many groups gives if it sees this rate.

    `lost` is how many of the groups count as errors whatever the judge said. `share` is this
    rate's share of the check's level.
    """
    return float(upper_bound(lost + rate * (groups - lost), groups, share * level(check)))


def chance_to_pass(
    tune: Figure, groups: int, limit: float, check: int, lost: float = 0, share: float = 1
) -> float:
    """The beta-binomial chance that one bound comes in under its limit, given the rate on tune."""
    open_groups = int(groups - lost)
    errors = np.arange(open_groups + 1)
    passing = errors[upper_bound(errors + lost, groups, share * level(check)) < limit]
    seen = (tune.value or 0.0) * tune.n
    return min(float(betabinom.pmf(passing, open_groups, seen + 0.5, tune.n - seen + 0.5).sum()), 1)


def repeated_splits(judged: Judged, limits: Limits) -> tuple[Figure, Figure]:
    """The two error rates when the threshold is chosen on half the groups and tried on the rest."""
    judged = judged.scored()
    codes, random = numbered(judged.groups), np.random.default_rng(SEED)
    trials = []
    for _ in range(SPLITS):
        half = random.permutation(codes.max(initial=-1) + 1)[codes] % 2 == 0
        for choose in (half, ~half):
            threshold = choose_threshold(judged.where(choose), limits)
            trials.append(error_rates(judged.where(~choose), threshold))
    false_passes, false_fails = zip(*trials, strict=True)
    return _pooled(false_passes, NO_UNACCEPTABLE), _pooled(false_fails, NO_ACCEPTABLE)


def _pooled(rates: tuple[Figure, ...], empty: str) -> Figure:
    """Average over the splits, so that n is the number of groups and not of trials."""
    groups = sum(rate.n for rate in rates) // SPLITS
    errors = sum((rate.value or 0.0) * rate.n for rate in rates) / SPLITS
    return exact_rate(errors, groups) if groups else undefined(empty)
