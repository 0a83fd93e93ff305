import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from metrics.stats.figures import plain
from metrics.stats.means import grouped_mean, paired_difference
from metrics.stats.rates import grouped_rate


@pytest.mark.parametrize(("hits", "n"), [(0, 20), (3, 50), (7, 7), (1, 1)])
def test_independent_cases_get_clopper_pearsons_interval(hits, n):
    found = grouped_rate(np.arange(n) < hits, np.arange(n))
    assert (found.low, found.high) == pytest.approx(proportion_confint(hits, n, method="beta"))


def test_no_hit_in_twenty_is_not_certainty():
    assert grouped_rate([False] * 20, range(20)).high == pytest.approx(0.1684, abs=1e-4)


def test_a_group_counts_once_however_large():
    found = grouped_rate([True] * 9 + [False], ["a"] * 9 + ["b"])
    assert (found.value, found.n) == (0.5, 2)


def test_a_rate_of_nothing_says_why():
    assert plain(grouped_rate([], [], empty="None yet.")) == {"value": None, "why": "None yet."}


def test_a_mean_of_many_groups_has_students_interval():
    values = np.random.default_rng(0).random(2000)
    found = grouped_mean(values, np.arange(2000))
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-4)


def test_equal_pairs_do_not_prove_no_difference():
    found = paired_difference([0.5] * 20, [0.5] * 20, range(20))
    assert found.value == 0
    assert found.low == -found.high < -0.05


def test_a_steady_shift_is_found():
    found = paired_difference([0.7] * 30, [0.5] * 30, range(30))
    assert found.value == pytest.approx(0.2)
    assert found.low > 0.1


def test_one_group_could_be_anything():
    found = paired_difference([1, 1], [0, 1], ["a", "a"])
    assert (found.value, found.low, found.high, found.n) == (0.5, -1, 1, 1)
