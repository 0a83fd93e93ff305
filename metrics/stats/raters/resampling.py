"""The Bayesian bootstrap (Rubin, 1981) over groups, for statistics of summed tables."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr, stdtrit

from metrics.stats.figures import TAIL, Figure, figure, undefined
from metrics.stats.groups import Floats, Ints, numbered

DRAWS = 2000
SEED = 0
GROUPS_AT_ONCE = 500


@dataclass(frozen=True)
class Resampled:
    """The sum of the cases' tables, and that sum under each prior and draw of weights."""

    total: Floats
    draws: Floats
    cases: int
    groups: int

    def figure(
        self,
        statistic: Callable[[Floats], Floats],
        why: str,
        within: tuple[float, float] = (-1.0, 1.0),
    ) -> Figure:
        """`statistic` takes a table or a stack of them. `why` explains a division by zero."""
        with np.errstate(divide="ignore", invalid="ignore"):
            value, drawn = float(statistic(self.total)), statistic(self.draws)
        if not np.isfinite(value):
            return undefined(why)
        if self.groups < 3:
            return figure(value, *within, self.cases)
        tail = _widened_tail(self.groups)
        low, high = np.nanquantile(drawn, [tail, 1 - tail], axis=1)
        return figure(value, low.min(), high.max(), self.cases)


def resample(patterns: Ints, tables: Floats, groups: Ints, unseen: Floats) -> Resampled:
    """Case i adds `tables[patterns[i]]` to the sum.

    Each row of `unseen` is a prior: a weight for every pattern, so that patterns missing from the
    sample can be drawn. The final interval covers the intervals under all priors, which keeps it
    wide enough when failures are rare.
    """
    random = np.random.default_rng(SEED)
    flat = tables.reshape(len(tables), -1)
    kinds, repeats = _merge(patterns, numbered(groups), len(tables), random)
    group_count = int(repeats.sum())
    # Unseen patterns would cluster in groups, so the prior weighs between one case and one group.
    clump = np.sqrt(len(patterns) / max(group_count, 1))
    draws = clump * random.standard_gamma(unseen[:, None], (len(unseen), DRAWS, len(flat))) @ flat
    for start in range(0, len(repeats), GROUPS_AT_ONCE):
        part = slice(start, start + GROUPS_AT_ONCE)
        weights = random.standard_gamma(repeats[part], (DRAWS, len(repeats[part])))
        draws += weights @ (kinds[part] @ flat)
    shape = tables.shape[1:]
    total = np.bincount(patterns, minlength=len(tables)) @ flat
    draws = draws.reshape(len(unseen), DRAWS, *shape)
    return Resampled(total.reshape(shape), draws, len(patterns), group_count)


def _merge(
    patterns: Ints, groups: Ints, pattern_count: int, random: np.random.Generator
) -> tuple[csr_array, Ints]:
    """Each distinct group's count of each pattern, and how many groups are like it.

    The weights of m identical groups add up to one Gamma(m) draw, which saves most of the time.
    """
    shape = (groups.max(initial=-1) + 1, pattern_count)
    counts = csr_array((np.ones(len(groups), dtype=np.uint64), (groups, patterns)), shape=shape)
    fingerprints = counts @ random.integers(2**64, size=pattern_count, dtype=np.uint64)
    _, first, repeats = np.unique(fingerprints, return_index=True, return_counts=True)
    return counts[first].astype(float), repeats


def _widened_tail(groups: int) -> float:
    """Percentiles are too narrow with few groups; Hesterberg (2015) widens them to Student's."""
    return float(ndtr(stdtrit(groups - 1, TAIL) * np.sqrt((groups + 1) / (groups - 1))))
