"""Whether the judge is as good as one more reviewer."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from metrics.stats.figures import Figure
from metrics.stats.groups import Floats, Ints, count_groups, members, numbered
from metrics.stats.means import grouped_mean, paired_difference
from metrics.stats.raters.labels import LabelArrays

FEWEST_REVIEWERS = 3
FEWEST_CASES = 30
FALSE_DISCOVERIES = 0.05


@dataclass(frozen=True)
class LeaveOneOut:
    """How often a reviewer, and the judge in their place, agree with the remaining reviewers."""

    reviewer: Figure
    judge: Figure
    difference: Figure


@dataclass(frozen=True)
class AltTest:
    winning_rate: float
    advantage: float
    reviewers: int
    epsilon: float


def leave_one_out(labels: LabelArrays, judge: Ints) -> LeaveOneOut:
    """`judge[i]` is the judge's band for the case of label i. Every case has two labels or more."""
    others, each = labels.others(), np.arange(len(judge))
    by_reviewer, by_judge = (others[each, band] / others.sum(1) for band in (labels.band, judge))
    why = "No case has both a score and two labels."
    return LeaveOneOut(
        reviewer=grouped_mean(by_reviewer, labels.group, empty=why),
        judge=grouped_mean(by_judge, labels.group, empty=why),
        difference=paired_difference(by_judge, by_reviewer, labels.group, empty=why),
    )


def alt_test(labels: LabelArrays, judge: Ints, epsilon: float) -> AltTest | None:
    """The alternative annotator test of Calderon, Reichart and Dror (2025), by negative RMSE.

    The judge wins against a reviewer if it is shown to be closer to the other reviewers at least as
    often as that reviewer is, minus `epsilon`. None if too few reviewers have enough cases.
    """
    others, positions = labels.others(), np.arange(labels.bands)
    reviewer_off, judge_off = (
        (others * (band[:, None] - positions) ** 2).sum(1) for band in (labels.band, judge)
    )
    tested = [
        own
        for own in members(labels.reviewer)
        if len(own) >= FEWEST_CASES and count_groups(labels.group[own]) > 1
    ]
    if len(tested) < FEWEST_REVIEWERS:
        return None
    reviewer_lead = np.sign(judge_off - reviewer_off)
    p = [_p_below(reviewer_lead[own] - epsilon, labels.group[own]) for own in tested]
    wins = stats.false_discovery_control(p, method="by") <= FALSE_DISCOVERIES
    advantage = np.mean([(reviewer_lead[own] <= 0).mean() for own in tested])
    return AltTest(float(wins.mean()), float(advantage), len(tested), epsilon)


def _p_below(values: Floats, groups: Ints) -> float:
    """The paper's one-sided t-test that the mean is below 0, with its error taken over groups."""
    residuals = np.bincount(numbered(groups), values - values.mean())
    count = len(residuals)
    error = np.sqrt((residuals**2).sum() * count / (count - 1)) / len(values)
    if error < 1e-12:
        return float(values.mean() >= 0)
    return float(stats.t.cdf(values.mean() / error, count - 1))
