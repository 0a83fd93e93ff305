"""The two error rates in each slice, and which of them are worse than chance explains."""

from dataclasses import dataclass, replace

import numpy as np

from metrics.stats.confusion import error_rates
from metrics.stats.figures import Figure
from metrics.stats.groups import Ints
from metrics.stats.slice_alarms import FEWEST_GROUPS, alarms
from metrics.stats.thresholds import Judged


@dataclass(frozen=True)
class SliceRate:
    rate: Figure
    too_small: bool
    alarm: bool


def slice_rates(
    judged: Judged, slices: list[Ints], threshold: float
) -> list[tuple[SliceRate, SliceRate]]:
    """For each slice, given as positions in `judged`, its false-pass and false-fail rates."""
    # A slice may hold whole groups or one case of each. So it is compared with the higher of
    # the overall rate by group and the overall rate by case.
    ungrouped = replace(judged, groups=np.arange(len(judged.groups)))
    wholes = [error_rates(whole.scored(), threshold) for whole in (judged, ungrouped)]
    overall = [max(rate.value or 0.0 for rate in side) for side in zip(*wholes, strict=True)]
    rates = [r for part in slices for r in error_rates(judged.where(part).scored(), threshold)]
    raised = alarms(rates, overall * len(slices)) if slices else np.zeros(0, dtype=bool)
    found = [
        SliceRate(rate, rate.n < FEWEST_GROUPS, bool(alarm))
        for rate, alarm in zip(rates, raised, strict=True)
    ]
    return list(zip(found[::2], found[1::2], strict=True))
