import numpy as np
import pytest

from metrics.stats.pass_rate import corrected_pass_rate


def test_each_of_the_judges_verdicts_is_corrected_by_its_own_sample():
    verdicts = np.repeat([1, 0], [900, 100])
    sampled = np.isin(np.arange(1000), np.r_[0:40, 900:910])
    acceptable = np.isin(np.arange(1000), np.r_[0:30, 900:901])
    found = corrected_pass_rate(verdicts, sampled, acceptable)
    assert (found.value, found.n) == (pytest.approx(0.9 * 0.75 + 0.1 * 0.1), 50)


def test_a_sample_without_a_failure_leaves_room_for_some():
    everyone = np.ones(5000, dtype=bool)
    assert corrected_pass_rate(everyone.astype(int), np.arange(5000) < 50, everyone).low < 0.94


def test_a_stratum_that_the_sample_missed_could_be_anything():
    verdicts = np.repeat([1, 0], [80, 20])
    found = corrected_pass_rate(verdicts, verdicts == 1, verdicts == 1)
    assert (found.low, found.high) == pytest.approx((0.8, 1))


def test_gold_on_the_whole_batch_is_the_rate_itself():
    found = corrected_pass_rate(np.arange(10) % 2, np.ones(10, dtype=bool), np.arange(10) < 7)
    assert (found.low, found.value, found.high) == pytest.approx((0.7, 0.7, 0.7))
