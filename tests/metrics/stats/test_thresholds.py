import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from metrics.stats.confusion import confusion, error_rates
from metrics.stats.thresholds import Limits, band_positions, choose_threshold, passes, sweep
from tests.metrics.stats.samples import judged, random_judged

seeds = pytest.mark.parametrize("seed", range(8))


def test_floating_point_cannot_flip_a_pass():
    assert 0.1 + 0.7 < 0.8
    assert passes(0.1 + 0.7, 0.8)
    assert passes(0.3, 0.1 * 3)
    assert not passes(0.799999, 0.8)


def test_a_fractional_score_is_in_the_last_band_that_it_reaches():
    scores = np.array([0, 0.29, 0.3, 0.59, 0.2 + 0.4, 1])
    assert band_positions(scores, [0, 3, 6, 9]).tolist() == [0, 0, 1, 1, 2, 3]


@seeds
def test_the_confusion_matrix_equals_scikit_learn(seed):
    cases = random_judged(seed)
    found, passed = confusion(cases, 0.5), cases.scores >= 0.5
    assert [[found.true_fail, found.false_pass], [found.false_fail, found.true_pass]] == (
        confusion_matrix(cases.acceptable, passed).tolist()
    )
    assert found.kappa.value == pytest.approx(cohen_kappa_score(cases.acceptable, passed))


def test_an_unscored_case_is_neither_a_pass_nor_a_fail():
    found = confusion(judged([np.nan, np.nan, 0.9], [True, False, True]), 0.5)
    assert (found.unscored, found.true_pass, found.false_fail, found.true_fail) == (2, 1, 0, 0)
    assert found.false_pass_rate.value is None


@seeds
def test_the_sweep_gives_each_thresholds_own_rates(seed):
    cases = random_judged(seed)
    swept = sweep(cases)
    expected = [[rate.value for rate in error_rates(cases, t)] for t in swept.up_to]
    assert np.c_[swept.false_pass_rate, swept.false_fail_rate] == pytest.approx(np.array(expected))


@seeds
@pytest.mark.parametrize("limits", [Limits(), Limits(1, 0.15, 0.6), Limits(2, 0.01, 0.01)])
def test_no_threshold_beats_the_chosen_one(seed, limits):
    cases = random_judged(seed)

    def rank(threshold):
        at = confusion(cases, threshold)
        outside = (
            at.false_pass_rate.value > limits.max_false_pass + 1e-9
            or at.false_fail_rate.value > limits.max_false_fail + 1e-9
        )
        return outside, at.false_pass * limits.false_pass_cost + at.false_fail

    between = np.unique(cases.scores)[1:]
    assert rank(choose_threshold(cases, limits)) == min(map(rank, between))


@pytest.mark.parametrize(
    ("scores", "middle"),
    [([0.2, 0.8], 0.5), ([0.5, 0.75], 0.625), ([0.70001, 0.70003], 0.70002), ([0, 1], 0.5)],
)
def test_the_threshold_is_the_middle_of_its_gap(scores, middle):
    assert choose_threshold(judged(scores, [False, True]), Limits()) == middle


def test_of_equally_good_gaps_the_widest_wins():
    cases = judged([0.1, 0.5, 0.6, 0.7], [False, True, False, True])
    assert choose_threshold(cases, Limits(1, 0.5, 0.5)) == 0.3


@pytest.mark.parametrize(
    ("scores", "acceptable", "cost"),
    [
        (
            [0.9] * 32 + [0.1] * 8,
            [True] * 26 + [False] * 14,
            5,
        ),  # failing all costs 26, not 30
        ([0.1, 0.1, 0.9, 0.9], [True, True, True, False], 1),  # passing all costs 1, not 3
    ],
)
def test_a_threshold_never_fails_every_answer_or_passes_every_one(scores, acceptable, cost):
    assert choose_threshold(judged(scores, acceptable), Limits(cost), 0.6) == 0.5


@pytest.mark.parametrize(
    ("scores", "acceptable"), [([0.9, 0.9], [True, False]), ([0.2, 0.9], [True, True])]
)
def test_none_is_chosen_from_one_score_or_one_verdict(scores, acceptable):
    assert choose_threshold(judged(scores, acceptable), Limits(), 0.6) == 0.6
