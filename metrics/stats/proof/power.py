"""The chance that a check which chooses the threshold verifies a judge, and the cases it needs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, ndtri
from scipy.stats import binom

from metrics.stats.groups import Floats, Ints
from metrics.stats.proof.choosing import FALSE_FAIL_SHARE, FALSE_PASS_SHARE, GRID, GridErrors
from metrics.stats.raters.resampling import SEED
from metrics.stats.thresholds import Limits
from metrics.stats.verification import level

DRAWS = 400
WANTED_CHANCE = 0.8
SIZES = np.unique(np.geomspace(10, 100_000, 255).round().astype(np.int64))  # cases, 4% apart
# The number of bad cases in a sample varies. The chance is averaged over these quantiles of it.
NORMAL_QUANTILES = ndtri((np.arange(7) + 0.5) / 7)


@dataclass(frozen=True)
class ErrorCurves:
    """Judges' true error rates: a row for each judge, a column for each threshold, lowest first."""

    false_pass: Floats
    false_fail: Floats


FLAWLESS = ErrorCurves(np.zeros((1, 1)), np.zeros((1, 1)))


def plausible_curves(passed: GridErrors, failed: GridErrors) -> ErrorCurves:
    """True error rates that could have given these counts, by the Bayesian bootstrap. As in a mid-p
    interval, one extra case is an error in half of the draws and correct in the others."""
    random = np.random.default_rng(SEED)
    # Of thresholds with the same false passes, only the lowest can matter.
    useful = np.flatnonzero(np.diff(passed.errors, prepend=np.inf))

    def cumulative(counts: Floats, groups: int) -> Floats:
        masses = np.tile(np.maximum(np.diff(counts, prepend=0, append=groups), 0), (DRAWS, 1))
        masses[np.arange(DRAWS), random.permutation(np.resize([0, -1], DRAWS))] += 1
        weights = random.gamma(masses).cumsum(1)
        return np.asarray(weights[:, :-1] / weights[:, -1:])

    bad_failed = cumulative(passed.groups - passed.errors[useful], passed.groups)
    return ErrorCurves(1 - bad_failed, cumulative(failed.errors[useful], failed.groups))


def most_promising_threshold(passed: GridErrors, failed: GridErrors, limits: Limits) -> float:
    """The threshold that needs the fewest cases to meet both limits, or else misses them least."""
    sides = ((passed, limits.max_false_pass), (failed, limits.max_false_fail))
    with np.errstate(divide="ignore", invalid="ignore"):
        cases = [
            limit * (1 - limit) / np.maximum(limit - side.rates, 0) ** 2 / max(side.groups, 1)
            for side, limit in sides
        ]
    worst = np.nan_to_num(np.maximum(*cases), nan=np.inf, posinf=np.inf)
    if np.isinf(worst).all():
        worst = np.maximum(*(side.rates / max(limit, 1e-9) for side, limit in sides))
    best = np.flatnonzero(worst == worst.min())
    return float(GRID[best[(len(best) - 1) // 2]])


def most_errors(groups: ArrayLike, limit: float, tail: float) -> Ints:
    """The most errors whose bound is still under the limit, or -1 if even none is too many."""
    sizes, at = np.unique(groups, return_inverse=True)
    return np.asarray((binom.ppf(tail, sizes, limit) - 1)[at], dtype=np.int64)


def chance_to_verify(
    curves: ErrorCurves,
    bad: ArrayLike,
    good: ArrayLike,
    limits: Limits,
    check: int = 1,
    lost: tuple[int, int] = (0, 0),
) -> Floats:
    """Each judge's chance, on `bad` and `good` groups. `lost` of each always count as errors.

    `bad` may have extra leading dimensions, which the result keeps.
    """
    bad, good = np.asarray(bad)[..., None], np.asarray(good)[..., None]
    may_pass = most_errors(bad, limits.max_false_pass, FALSE_PASS_SHARE * level(check)) - lost[0]
    may_fail = most_errors(good, limits.max_false_fail, FALSE_FAIL_SHARE * level(check)) - lost[1]
    lenient_enough = _at_most(may_fail, good - lost[1], curves.false_fail)
    is_the_strictest = -np.diff(lenient_enough, append=0)
    strict_enough = _at_most(may_pass, bad - lost[0], curves.false_pass)
    return np.asarray((is_the_strictest * strict_enough).sum(-1).clip(0, 1))


def _at_most(errors: Ints, groups: Ints, rates: Floats) -> Floats:
    chances = bdtr(np.clip(errors, 0, groups), groups, rates.clip(0, 1))
    return np.where(errors < 0, 0.0, chances)


def chance_from_cases(
    curves: ErrorCurves, cases: ArrayLike, bad_share: ArrayLike, limits: Limits, check: int = 1
) -> Floats:
    """Each judge's chance on random cases. `cases` and `bad_share` may differ by judge."""
    cases, bad_share = np.broadcast_arrays(np.atleast_1d(cases), bad_share)
    spread = NORMAL_QUANTILES[:, None] * np.sqrt(cases * bad_share * (1 - bad_share))
    bad = np.round(cases * bad_share + spread).clip(0).astype(np.int64)
    good = np.round(cases * (1 - bad_share)).astype(np.int64)
    return np.asarray(chance_to_verify(curves, bad, good, limits, check).mean(0))


def cases_needed(curves: ErrorCurves, bad_share: Floats, limits: Limits, check: int = 1) -> Floats:
    """The random cases that each judge needs for WANTED_CHANCE, or inf if SIZES has too few."""
    low, high = np.zeros(len(bad_share), dtype=np.int64), np.full(len(bad_share), len(SIZES))
    while (low < high).any():
        middle = np.minimum((low + high) // 2, len(SIZES) - 1)
        enough = chance_from_cases(curves, SIZES[middle], bad_share, limits, check) >= WANTED_CHANCE
        searching = low < high
        high = np.where(searching & enough, middle, high)
        low = np.where(searching & ~enough, middle + 1, low)
    return np.asarray(np.r_[SIZES, np.inf][low])
