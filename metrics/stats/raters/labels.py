"""Reviewers' labels as arrays, with any overlap between the reviewers."""

from dataclasses import dataclass, replace

import numpy as np

from metrics.stats.groups import Bools, Ints


@dataclass(frozen=True)
class LabelArrays:
    """Entry i of each array describes label i. A band is its position, from 0 for the worst."""

    case: Ints
    group: Ints
    reviewer: Ints
    band: Ints
    bands: int

    def where(self, keep: Bools | Ints) -> "LabelArrays":
        return LabelArrays(
            self.case[keep], self.group[keep], self.reviewer[keep], self.band[keep], self.bands
        )

    def paired(self) -> "LabelArrays":
        """Only the labels on cases that have two or more, since one label shows no agreement."""
        _, case, sizes = np.unique(self.case, return_inverse=True, return_counts=True)
        return self.where(sizes[case] > 1)

    def verdicts(self, first_acceptable: int) -> "LabelArrays":
        return replace(self, band=(self.band >= first_acceptable).astype(np.int64), bands=2)

    def tally(self) -> tuple[Ints, Ints, Ints]:
        """Each case's count of each band, each case's group, and each label's row in those."""
        cases, first, row = np.unique(self.case, return_index=True, return_inverse=True)
        counts = np.bincount(row * self.bands + self.band, minlength=len(cases) * self.bands)
        return counts.reshape(-1, self.bands), self.group[first], row

    def others(self) -> Ints:
        """For each label, the count of each band among the other labels on its case."""
        counts, _, row = self.tally()
        return counts[row] - np.eye(self.bands, dtype=np.int64)[self.band]
