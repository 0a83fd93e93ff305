"""Whether a count has fallen by more than chance explains. All of it is exact."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

# Each of a release's two checks raises a false alarm at most this often.
FALSE_ALARMS = 0.01
NEGLIGIBLE = 1e-14


class Successes(NamedTuple):
    """The same thing, tried at the release and tried now: successes, out of how many."""

    then: int
    then_of: int
    now: int
    now_of: int


def chance_of_so_few(strata: Iterable[Successes]) -> float:
    """The chance of so few successes now, if within each stratum then and now are alike.

    This is the exact Cochran–Mantel–Haenszel test, one-sided. With one try on each side it is the
    sign test, in which only a case whose outcome moved counts.
    """
    spread = {0: 1.0}  # over the successes now, less those that were seen
    for stratum in strata:
        outcomes = _hypergeometric(stratum)
        if len(outcomes) > 1:
            wider: dict[int, float] = defaultdict(float)
            for total, chance in spread.items():
                for count, likelihood in outcomes.items():
                    wider[total + count - stratum.now] += chance * likelihood
            spread = {total: chance for total, chance in wider.items() if chance > NEGLIGIBLE}
    return min(1.0, sum(chance for total, chance in spread.items() if total <= 0))


def chance_at_rate(successes: int, tries: int, rate: float) -> float:
    """The chance of so few successes, if their true rate is known."""
    logs = (
        _log_choose(tries, k) + k * math.log(rate) + (tries - k) * math.log1p(-rate)
        for k in range(successes + 1)
    )
    return min(1.0, sum(map(math.exp, logs)))


def _hypergeometric(stratum: Successes) -> dict[int, float]:
    successes, tries = stratum.then + stratum.now, stratum.then_of + stratum.now_of
    possible = range(max(0, successes - stratum.then_of), min(successes, stratum.now_of) + 1)
    return {
        k: math.exp(
            _log_choose(stratum.now_of, k)
            + _log_choose(stratum.then_of, successes - k)
            - _log_choose(tries, successes)
        )
        for k in possible
    }


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
