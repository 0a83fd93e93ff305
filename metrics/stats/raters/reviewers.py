"""Figures for each reviewer, and for each pair of reviewers."""

import numpy as np

from metrics.stats.figures import Figure
from metrics.stats.groups import Ints, members
from metrics.stats.means import paired_difference
from metrics.stats.raters.agreement import CohenFigures, cohen
from metrics.stats.raters.labels import LabelArrays


def pair(labels: LabelArrays, first: int, second: int) -> CohenFigures:
    """Two reviewers, on the cases that both labelled."""
    one, other = (labels.where(labels.reviewer == reviewer) for reviewer in (first, second))
    _, here, there = np.intersect1d(one.case, other.case, assume_unique=True, return_indices=True)
    return cohen(one.band[here], other.band[there], one.group[here], labels.bands)


def leniency(labels: LabelArrays) -> dict[int, Figure]:
    """How far each reviewer's band lies above the mean of the others' on the same cases.

    Comparing within a case tells a lenient reviewer from one who happened to get good cases.
    """
    labels = labels.paired()
    others = labels.others()
    theirs = others @ np.arange(labels.bands) / others.sum(1)
    return {
        int(labels.reviewer[own[0]]): paired_difference(
            labels.band[own], theirs[own], labels.group[own], span=labels.bands - 1
        )
        for own in members(labels.reviewer)
    }


def band_pairs(labels: LabelArrays) -> Ints:
    """How many pairs of labels on one case chose each two bands. The table is symmetric."""
    counts = labels.tally()[0]
    table = counts.T @ counts
    np.fill_diagonal(table, (counts * (counts - 1) // 2).sum(0))
    return table
