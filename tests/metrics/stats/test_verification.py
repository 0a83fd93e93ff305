import numpy as np
import pytest

from metrics.stats.confusion import error_rates
from metrics.stats.rates import exact_rate
from metrics.stats.thresholds import Limits, choose_threshold
from metrics.stats.verification import (
    bounds,
    chance_to_pass,
    level,
    reachable_bound,
    repeated_splits,
    under_limits,
)
from tests.metrics.stats.samples import judged

PERFECT = judged([0] * 40 + [1] * 40, [False] * 40 + [True] * 40)


def test_all_checks_together_spend_at_most_five_percent():
    assert level(1) == 0.025
    assert sum(level(k) for k in range(1, 40)) == pytest.approx(0.05)


def test_the_same_result_proves_less_at_a_later_check():
    assert under_limits(*bounds(PERFECT, 0.5, 1), Limits())
    assert not under_limits(*bounds(PERFECT, 0.5, 2), Limits())


def test_a_judge_that_fails_everything_is_not_under_the_limits():
    assert not under_limits(*bounds(judged([0] * 80, PERFECT.acceptable), 0.5, 1), Limits())


def test_an_unscored_case_counts_as_an_error():
    scores = np.r_[np.nan, PERFECT.scores[1:]]
    assert bounds(judged(scores, PERFECT.acceptable), 0.5, 1)[0] == exact_rate(1, 40).high


def test_no_unacceptable_case_bounds_nothing():
    assert bounds(PERFECT.where(PERFECT.acceptable), 0.5, 1)[0] == 1


@pytest.mark.parametrize(("limit", "groups"), [(0.2, 17), (0.1, 36), (0.05, 72)])
def test_groups_needed_without_an_error(limit, groups):
    assert reachable_bound(0, groups) < limit <= reachable_bound(0, groups - 1)


def test_the_chance_to_pass_equals_a_simulation():
    random = np.random.default_rng(0)
    errors = random.binomial(150, random.beta(4.5, 96.5, 4000))
    simulated = np.mean([exact_rate(x, 150).high < 0.1 for x in errors])
    assert chance_to_pass(exact_rate(4, 100), 150, 0.1, 1) == pytest.approx(simulated, abs=0.02)


def test_too_few_groups_or_too_many_lost_have_no_chance():
    assert chance_to_pass(exact_rate(0, 100), 35, 0.1, 1) == 0
    assert chance_to_pass(exact_rate(0, 100), 0, 0.1, 1) == 0
    assert chance_to_pass(exact_rate(0, 100), 40, 0.1, 1, lost=1) == 0


def test_repeated_splits_undo_the_optimism_of_choosing_on_the_same_cases():
    limits, gaps = Limits(1, 1, 1), []
    for seed in range(10):
        noise = judged(np.random.default_rng(seed).random(40), np.arange(40) % 2)
        chosen_here = error_rates(noise, choose_threshold(noise, limits))
        split = repeated_splits(noise, limits)
        assert [rate.n for rate in split] == [20, 20]
        gaps.append(sum(rate.value for rate in split) - sum(rate.value for rate in chosen_here))
    assert np.mean(gaps) > 0.1
