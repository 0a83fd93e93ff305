"""What a number of labels can prove, and how many a proof takes. Each case gets one label, and a
second on a random share and where the first is unacceptable."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from metrics.stats import phrases
from metrics.stats.groups import Floats
from metrics.stats.proof.choosing import FALSE_PASS_SHARE, GRID
from metrics.stats.proof.power import DRAWS, FLAWLESS, ErrorCurves, cases_needed, chance_from_cases
from metrics.stats.raters.resampling import SEED
from metrics.stats.rates import upper_bound
from metrics.stats.thresholds import Limits
from metrics.stats.verification import level

OVERLAP = 0.1
SLIPS = 0.01  # the assumed share of good answers whose first label is wrongly "bad"
# A check needs no gold on tune. Some is worth having, to try the rubric and the judge first.
TUNE_SHARE, FEWEST_ON_TUNE, ENOUGH_ON_TUNE = 0.1, 10, 100
RANGE = (0.02, 0.5, 0.95)  # the quantiles for a `Need`'s low, likely and high


@dataclass(frozen=True)
class Reach:
    """The best possible result of a check on `cases` random held-out cases: a flawless judge's."""

    cases: int
    bad_cases: int
    false_pass_bound: float
    bad_among_passed: float  # the bound on the share of bad answers among those that pass
    chance: float  # of being verified


@dataclass(frozen=True)
class Need:
    """The labels for an 80% chance of being verified. None if no number may be enough."""

    low: int | None
    likely: int | None
    high: int | None


def labels_a_case(bad_share: ArrayLike, overlap: float = OVERLAP) -> Floats:
    called_bad = np.asarray(bad_share) * (1 - SLIPS) + SLIPS
    return np.asarray(1 + overlap + (1 - overlap) * called_bad)


def cases_for_tune(cases: int, on_tune_already: int) -> int:
    """How many of the cases that a budget covers go to `tune`. The rest are held out."""
    wanted = min(int(TUNE_SHARE * cases), ENOUGH_ON_TUNE - on_tune_already)
    return wanted if wanted >= FEWEST_ON_TUNE else 0


def what_cases_prove(cases: int, bad_share: float, limits: Limits, check: int = 1) -> Reach:
    bad = round(cases * bad_share)
    false_pass = float(upper_bound(0, bad, FALSE_PASS_SHARE * level(check)))
    # As `bad_among_passed` works it out, for a check that meets its limits and one that does not.
    if false_pass < limits.max_false_pass:
        among_passed = upper_bound(0, cases - bad, level(check) / len(GRID))
    else:
        among_passed = upper_bound(0, (cases - bad) * (1 - limits.max_false_fail), level(check))
    [chance] = chance_from_cases(FLAWLESS, cases, bad_share, limits, check) if cases else [0]
    return Reach(cases, bad, false_pass, float(among_passed), float(chance))


def reach_in_words(reach: Reach) -> str:
    if not reach.bad_cases:
        return "So few cases may include no bad answer, so they cannot measure false passes."
    return (
        f"With about {reach.bad_cases:,} bad among them, a check can at best show that a judge "
        f"passes at most {phrases.at_most(reach.false_pass_bound)} of 100 bad answers, and that at "
        f"most {phrases.small_bound(reach.bad_among_passed)} of 100 answers that it passes are bad."
    )


def plausible_shares(bad: float, cases: float) -> Floats:
    """Shares of bad answers that could have given this count: Jeffreys' posterior."""
    return np.random.default_rng(SEED + 1).beta(bad + 0.5, cases - bad + 0.5, DRAWS)


def labels_needed(
    curves: ErrorCurves,
    shares: Floats,
    limits: Limits,
    *,
    check: int = 1,
    overlap: float = OVERLAP,
    labelled: int = 0,
) -> Need:
    """The labels needed beyond the `labelled` cases, over plausible judges and bad shares."""
    cases = np.maximum(cases_needed(curves, shares, limits, check) - labelled, 0)
    labels = np.quantile(cases * labels_a_case(shares, overlap), RANGE, method="nearest")
    return Need(*(None if np.isinf(each) else math.ceil(each) for each in labels))
