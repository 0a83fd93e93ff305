"""A team that spends a budget of labels as a plan would, on a judge that gives whole scores."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from labeling.rounds.overlap import USUAL_OVERLAP, wants_second_label
from metrics.stats.groups import Bools, Floats
from metrics.stats.proof import budget
from metrics.stats.proof.choosing import choose_on_held_out
from metrics.stats.thresholds import Judged, Limits

LIMITS = Limits()
SLIPS = 0.01  # the share of good answers that a reviewer calls bad
SPREAD = 1.5
TRIALS = 400
BUDGETS = [round(int(labels), -1) for labels in np.geomspace(200, 20_000, 96)]  # 5% apart


@dataclass(frozen=True)
class Setting:
    """Scores from 0 to 10 are normal, rounded and clipped. The AUC sets the bad answers' mean."""

    bad_share: float
    auc: float
    good_mean: float = 8.0

    @cached_property
    def bad_mean(self) -> float:
        def auc(mean: float) -> float:
            good, bad = _chances(self.good_mean), _chances(mean)
            return float(good @ (bad.cumsum() - bad / 2))

        return float(brentq(lambda mean: auc(mean) - self.auc, -10, 10))

    def scores(self, random: np.random.Generator, good: Bools) -> Floats:
        drawn = random.normal(np.where(good, self.good_mean, self.bad_mean), SPREAD)
        return np.asarray(drawn.round().clip(0, 10) / 10)

    def __str__(self) -> str:
        lower = "" if self.good_mean == 8 else f", good answers around {self.good_mean:g}"
        return f"{self.bad_share:.0%} | {self.auc}{lower}"


SETTINGS = [Setting(0.08, 0.967), Setting(0.08, 0.988), Setting(0.08, 0.998), Setting(0.25, 0.988)]


def _chances(mean: float) -> Floats:
    return np.diff(ndtr((np.arange(10) + 0.5 - mean) / SPREAD), prepend=0, append=1)


def held_out_gold(
    setting: Setting,
    random: np.random.Generator,
    labels: int,
    *,
    tune: bool = True,
    confirm: bool = True,
) -> Judged:
    """Labelling stops at the budget. A ruling counts as a label, and gives the truth."""
    cases = int(labels / budget.labels_a_case(setting.bad_share))
    good = random.random(cases) >= setting.bad_share
    first, second = good & (random.random((2, cases)) >= SLIPS)
    in_share = random.random(cases) < USUAL_OVERLAP
    wanted = np.array(
        [[wants_second_label(s, a, False) for a in (False, True)] for s in (False, True)]
    )
    twice = wanted[in_share.astype(int), first.astype(int)] if confirm else in_share
    ruled = twice & (first != second)
    affordable = (1 + twice.astype(int) + ruled).cumsum() <= labels
    held_out = np.arange(cases) >= (budget.cases_for_tune(cases, 0) if tune else 0)
    gold = Judged(setting.scores(random, good), np.where(ruled, good, first), np.arange(cases))
    return gold.where(affordable & held_out)


@cache
def chance(setting: Setting, labels: int, trials: int = TRIALS, **how: bool) -> float:
    random = np.random.default_rng(labels)
    samples = (held_out_gold(setting, random, labels, **how) for _ in range(trials))
    return float(np.mean([choose_on_held_out(each, LIMITS, 1, 0.5).met_limits for each in samples]))


def labels_for(setting: Setting, wanted: float, **how: bool) -> int:
    at = bisect_left(BUDGETS, True, key=lambda labels: chance(setting, labels, **how) >= wanted)
    return BUDGETS[at]
