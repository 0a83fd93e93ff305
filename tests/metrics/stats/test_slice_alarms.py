import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from metrics.stats.rates import exact_rate
from metrics.stats.slice_alarms import alarms, holm


@pytest.mark.parametrize("seed", range(5))
def test_holm_equals_statsmodels(seed):
    p = np.random.default_rng(seed).random(12) ** 6
    assert holm(p).tolist() == multipletests(p, method="holm")[0].tolist()


def test_the_number_of_slices_alone_raises_no_alarm():
    odd = exact_rate(7, 30)
    assert alarms([odd], [0.1]).all()
    assert not alarms([odd] + [exact_rate(3, 30)] * 40, [0.1] * 41).any()


def test_a_slice_that_is_much_worse_is_found_among_many():
    raised = alarms([exact_rate(15, 30)] + [exact_rate(3, 30)] * 40, [0.1] * 41)
    assert np.flatnonzero(raised).tolist() == [0]


def test_a_small_slice_raises_none():
    assert not alarms([exact_rate(4, 4)], [0.1]).any()
