import numpy as np
import pytest

from metrics.stats.raters.substitution import alt_test, leave_one_out
from tests.metrics.stats.samples import as_labels, ratings


def test_the_judge_is_compared_with_the_same_reviewers_as_the_one_left_out():
    labels = as_labels([[1], [1], [0]], bands=2)
    found = leave_one_out(labels, np.ones(3, dtype=int))
    assert found.reviewer.value == pytest.approx((0.5 + 0.5 + 0) / 3)
    assert found.judge.value == pytest.approx((0.5 + 0.5 + 1) / 3)
    assert found.difference.value == pytest.approx(1 / 3)


@pytest.mark.parametrize("table", [ratings(0, reviewers=2), ratings(0, cases=29)])
def test_the_alt_test_needs_three_reviewers_with_thirty_cases(table):
    labels = as_labels(table)
    assert alt_test(labels, labels.band, 0.2) is None


def test_a_judge_at_the_reviewers_mean_wins_and_a_constant_one_loses():
    table = ratings(0)
    labels = as_labels(table)
    assert alt_test(labels, table.mean(0).round().astype(int)[labels.case], 0.2).winning_rate == 1
    assert alt_test(labels, np.zeros_like(labels.band), 0.2).winning_rate == 0


def test_a_judge_that_always_ties_wins_by_epsilon_alone():
    labels = as_labels(ratings(0, reviewers=1).repeat(3, axis=0))
    assert alt_test(labels, labels.band, 0.2).winning_rate == 1
    assert alt_test(labels, labels.band, 0).winning_rate == 0
