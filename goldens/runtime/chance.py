"""Exact tests of whether a count has fallen by more than chance explains."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from operator import mul
from typing import NamedTuple

# The significance level for a re-check of drift, and for a rise in unscored answers.
FALSE_ALARMS = 0.01
NEGLIGIBLE = 1e-14


class Successes(NamedTuple):
    """Successes and tries, at the release (`then`) and in this run (`now`)."""

    then: int
    then_of: int
    now: int
    now_of: int


def chance_of_so_few(strata: Iterable[Successes]) -> float:
    """The p-value of so few successes now, if no stratum's true rate has changed.

    This is the exact Cochran–Mantel–Haenszel test, one-sided. With one try on each side it is the
    sign test, in which only a case whose outcome moved counts.
    """
    # `spread[i]` is the chance of `least + i` more successes now than were seen.
    strata = list(strata)
    spread, least = [1.0], -sum(stratum.now for stratum in strata)
    alike = Counter((s.then + s.now, s.then_of, s.now_of) for s in strata)
    for totals, count in alike.items():
        fewest, chances = _sum_of(*totals, count)
        spread, dropped = _trimmed(_convolved(spread, chances))
        least += fewest + dropped
    return min(1.0, sum(spread[: max(1 - least, 0)]))


def chance_at_rate(successes: int, tries: int, rate: float) -> float:
    """The chance of so few successes, if their true rate is known."""
    logs = (
        _log_choose(tries, k) + k * math.log(rate) + (tries - k) * math.log1p(-rate)
        for k in range(successes + 1)
    )
    return min(1.0, sum(map(math.exp, logs)))


@lru_cache(maxsize=4096)
def _sum_of(successes: int, then_of: int, now_of: int, count: int) -> tuple[int, list[float]]:
    """The successes now in `count` such strata: the fewest, and the chance of each number."""
    if count > 1:
        (one, these), (other, those) = (
            _sum_of(successes, then_of, now_of, n) for n in (count // 2, -(-count // 2))
        )
        fewest, chances = one + other, _convolved(these, those)
    else:
        fewest = max(0, successes - then_of)
        chances = [
            math.exp(
                _log_choose(now_of, k)
                + _log_choose(then_of, successes - k)
                - _log_choose(then_of + now_of, successes)
            )
            for k in range(fewest, min(successes, now_of) + 1)
        ]
    chances, dropped = _trimmed(chances)
    return fewest + dropped, chances


def _convolved(one: list[float], other: list[float]) -> list[float]:
    short, long = sorted((one, other), key=len)
    padded, backwards = [0.0] * (len(short) - 1) + long, short[::-1]
    return [sum(map(mul, backwards, padded[at : at + len(short)])) for at in range(len(padded))]


def _trimmed(chances: list[float]) -> tuple[list[float], int]:
    """Without the negligible ends, and how many were dropped from the start."""
    kept = [at for at, chance in enumerate(chances) if chance > NEGLIGIBLE]
    return chances[kept[0] : kept[-1] + 1], kept[0]


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
