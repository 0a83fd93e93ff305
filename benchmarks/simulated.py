"""Simulated teams and judges whose true figures are known."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from metrics.stats.groups import Bools, Floats, Ints
from metrics.stats.raters.labels import LabelArrays
from metrics.stats.thresholds import Judged


@dataclass
class World:
    """Cases come in groups of `size`, and all that is drawn for them correlates within one."""

    random: np.random.Generator
    size: int = 1
    correlation: float = 0.0

    def groups(self, cases: int) -> Ints:
        return np.arange(cases) // self.size

    def normal(self, cases: int) -> Floats:
        groups = self.groups(cases)
        shared, own = self.random.normal(size=groups[-1] + 1), self.random.normal(size=cases)
        return np.sqrt(self.correlation) * shared[groups] + np.sqrt(1 - self.correlation) * own

    def events(self, cases: int, rate: float | Floats) -> Bools:
        return self.normal(cases) < ndtri(rate)

    def labels(
        self, cases: int, cuts: list[float], reviewers: int, reliability: float
    ) -> LabelArrays:
        """`cuts` are the shares of labels below each band but the first."""
        quality = np.sqrt(reliability) * self.normal(cases)
        seen = [quality + np.sqrt(1 - reliability) * self.normal(cases) for _ in range(reviewers)]
        return LabelArrays(
            case=np.tile(np.arange(cases), reviewers),
            group=np.tile(self.groups(cases), reviewers),
            reviewer=np.arange(reviewers).repeat(cases),
            band=np.searchsorted(ndtri(cuts), np.concatenate(seen)),
            bands=len(cuts) + 1,
        )

    def judged(self, acceptable: Bools, false_pass: float, false_fail: float) -> Judged:
        wrong = self.events(len(acceptable), np.where(acceptable, false_fail, false_pass))
        return Judged((acceptable != wrong).astype(float), acceptable, self.groups(len(acceptable)))
