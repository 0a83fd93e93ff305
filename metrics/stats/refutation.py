"""Whether later random samples show an error rate above its limit by more than chance explains."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from metrics.stats.confusion import mistakes
from metrics.stats.groups import Bools, Ints, numbered
from metrics.stats.rates import chance_of_at_least
from metrics.stats.thresholds import Judged, Limits

# After each sample, the last k samples are pooled and tested at level / k, for each k here. Short
# windows catch a sudden failure, and long ones a small but lasting excess.
WINDOWS = (1, 2, 4, 8, 16, 32, 64)
# Over 52 samples all those levels add up to under 0.05. Bad answers are few, so their side gets
# most of it.
FALSE_PASS_LEVEL, FALSE_FAIL_LEVEL = 0.00043, 0.00005


@dataclass(frozen=True)
class Excess:
    """Samples in a row that together have too many errors on one side."""

    samples: range
    acceptable: bool  # true for false fails, false for false passes
    surprise: float  # the p-value divided by its significance level; lower is stronger


def excesses(samples: Sequence[Judged], threshold: float, limits: Limits) -> Iterator[Excess]:
    """Every window that refutes a limit. Samples come oldest first; unscored cases are errors."""
    sides = (
        (False, limits.max_false_pass, FALSE_PASS_LEVEL),
        (True, limits.max_false_fail, FALSE_FAIL_LEVEL),
    )
    for acceptable, limit, level in sides if samples else ():
        own = [sample.where(sample.acceptable == acceptable) for sample in samples]
        wrong = np.concatenate([mistakes(sample, threshold) for sample in own])
        groups = numbered(np.concatenate([sample.groups for sample in own]))
        starts = np.cumsum([0, *(len(sample.groups) for sample in own)]).tolist()
        windows = list(_windows(len(samples)))
        cases = (slice(starts[window.start], starts[window.stop]) for window, _ in windows)
        errors, counts = zip(*(_group_sums(wrong[at], groups[at]) for at in cases), strict=True)
        chances = chance_of_at_least(errors, counts, limit).tolist()
        for (window, size), chance in zip(windows, chances, strict=True):
            if chance <= level / size:
                yield Excess(window, acceptable, chance * size / level)


def _group_sums(wrong: Bools, groups: Ints) -> tuple[float, int]:
    """The sum of the groups' own error rates, and how many groups there are."""
    sizes = np.bincount(groups)
    return float((1 / sizes[groups[wrong]]).sum()), int(np.count_nonzero(sizes))


def _windows(count: int) -> Iterator[tuple[range, int]]:
    for end in range(1, count + 1):
        for size in WINDOWS:
            yield range(max(end - size, 0), end), size
            if size >= end:
                break
