"""Judges whose true error rates are known at every threshold, on groups of good and bad cases."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import ndtr, ndtri

from benchmarks.simulated import World
from metrics.stats.groups import Bools, Floats
from metrics.stats.thresholds import Judged

# A group's size, the correlation in it, and whether what raises its good answers' scores lowers its
# bad answers'. That is the direction in which a threshold that good cases choose could flatter.
GROUPINGS = [(1, 0.0, False), (8, 0.3, False), (8, 0.7, False), (8, 0.7, True)]


class KnownJudge(Protocol):
    def scores(self, noise: Floats, good: Bools) -> Floats: ...

    def true_rates(self, threshold: float) -> tuple[float, float]: ...


@dataclass(frozen=True)
class TwoScores:
    false_pass: float
    false_fail: float

    def scores(self, noise: Floats, good: Bools) -> Floats:
        return (ndtr(noise) > np.where(good, self.false_fail, 1 - self.false_pass)).astype(float)

    def true_rates(self, threshold: float) -> tuple[float, float]:
        return self.false_pass, self.false_fail


@dataclass(frozen=True)
class SmoothScores:
    """It has these two rates at the threshold 0.5."""

    false_pass: float
    false_fail: float

    def scores(self, noise: Floats, good: Bools) -> Floats:
        means = np.where(good, -ndtri(self.false_fail), ndtri(self.false_pass))
        return np.asarray(ndtr((noise + means) / 2))

    def true_rates(self, threshold: float) -> tuple[float, float]:
        cut = 2 * ndtri(threshold)
        return float(ndtr(ndtri(self.false_pass) - cut)), float(ndtr(ndtri(self.false_fail) + cut))


def scored_by(judge: KnownJudge, world: World, good: Bools, opposed: bool) -> Judged:
    noise = world.normal(len(good)) * np.where(~good & opposed, -1, 1)
    return Judged(judge.scores(noise, good), good, world.groups(len(good)))
