import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from metrics.stats.correlation import (
    auc,
    correlation,
    correlation_by_group,
    kendall,
    pearson,
    spearman,
)
from tests.metrics.stats.samples import random_judged, ratings

methods = pytest.mark.parametrize(
    ("method", "reference"),
    [(pearson, stats.pearsonr), (spearman, stats.spearmanr), (kendall, stats.kendalltau)],
)


@methods
@pytest.mark.parametrize("cases", [12, 300])
def test_correlations_equal_scipy(method, reference, cases):
    x, y = ratings(cases, reviewers=2, cases=cases)
    found = correlation(method, x, y, np.arange(cases))
    assert found.value == pytest.approx(reference(x, y).statistic)
    assert found.low < found.value < found.high


@methods
def test_by_group_is_the_mean_over_the_groups_where_it_is_defined(method, reference):
    x, y = ratings(0, reviewers=2, cases=120)
    groups = np.repeat(range(7), [1, 4, 10, 10, 15, 40, 40])
    x[groups == 1] = 2
    expected = [reference(x[groups == g], y[groups == g]).statistic for g in range(2, 7)]
    found = correlation_by_group(method, x, y, groups)
    assert (found.value, found.n) == (pytest.approx(np.mean(expected)), 5)


def test_a_judge_that_gives_one_score_has_no_correlation():
    found = correlation(spearman, np.ones(9), np.arange(9.0), np.arange(9))
    assert found.value is None
    assert found.why.startswith("The judge rated every case the same")


def test_a_perfect_correlation_on_few_cases_is_not_certain():
    assert correlation(spearman, np.arange(8.0), np.arange(8.0), np.arange(8)).low < 0.8


def test_copies_within_a_group_do_not_narrow_a_correlation():
    x, y = ratings(0, reviewers=2, cases=30)
    groups = np.arange(30).repeat(10)
    grouped = correlation(pearson, x.repeat(10), y.repeat(10), groups)
    as_independent = correlation(pearson, x.repeat(10), y.repeat(10), np.arange(300))
    assert grouped.high - grouped.low > 2 * (as_independent.high - as_independent.low)


@pytest.mark.parametrize("seed", range(5))
def test_auc_equals_scikit_learn(seed):
    cases = random_judged(seed)
    found = auc(cases.scores, cases.acceptable, cases.groups)
    assert found.value == pytest.approx(roc_auc_score(cases.acceptable, cases.scores))


@pytest.mark.parametrize("direction", [1, -1])
def test_a_perfect_auc_on_three_bad_cases_is_not_certain(direction):
    found = auc(direction * np.arange(40.0), np.arange(40) > 2, np.arange(40))
    assert found.high - found.low > 0.2


def test_auc_needs_both_verdicts():
    assert auc(np.arange(4.0), np.ones(4, dtype=bool), np.arange(4)).value is None
