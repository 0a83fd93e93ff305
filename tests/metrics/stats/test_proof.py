import numpy as np
import pytest

from metrics.stats.confusion import error_rates
from metrics.stats.proof import budget, power
from metrics.stats.proof.choosing import GRID, Choice, choose_on_held_out, errors_on_grid
from metrics.stats.proof.passed_answers import bad_among_passed
from metrics.stats.rates import upper_bound
from metrics.stats.thresholds import Judged, Limits


def judged(good, bad):
    scores = np.array([*good, *bad], dtype=float)
    return Judged(scores, np.arange(len(scores)) < len(good), np.arange(len(scores)))


def test_the_errors_on_the_grid_are_those_at_each_threshold_with_groups_and_unscored_cases():
    random = np.random.default_rng(0)
    scores = np.where(random.random(60) < 0.1, np.nan, random.integers(0, 11, 60) / 10)
    cases = Judged(scores, random.random(60) < 0.6, random.integers(0, 20, 60))
    expected = [[rate.value for rate in error_rates(cases, threshold)] for threshold in GRID]
    assert (
        pytest.approx(np.array(expected), abs=1e-8)
        == np.array([side.rates for side in errors_on_grid(cases)]).T
    )


def test_the_choice_is_the_middle_of_a_grid_that_shows_no_score():
    for bad, good in [(0.3001, 0.7001), (0.3099, 0.7099)]:
        choice = choose_on_held_out(judged([good] * 20, [bad] * 40), Limits(), 1, 0.9)
        assert choice == Choice(0.5, 0.1, 0.3, True, True)


def test_with_too_few_good_cases_it_keeps_to_the_threshold_that_it_was_given():
    choice = choose_on_held_out(judged([0.9] * 14, [0.1] * 40), Limits(), 1, 0.35)
    assert (choice.threshold, choice.covers(Limits())) == (0.35, False)
    assert choice.false_fail_bound == pytest.approx(1 - 0.005 ** (1 / 14))


def test_the_share_among_passed_answers_allows_for_a_chosen_threshold():
    def bound(bad):
        cases = judged([0.9] * 200, [0.1] * bad)
        choice = choose_on_held_out(cases, Limits(), 1, 0.5)
        return bad_among_passed(cases, choice.threshold, 1, choice)

    assert bound(16) == pytest.approx(1 - 0.025 ** (1 / 140))
    assert bound(40) == pytest.approx(1 - 0.00025 ** (1 / 200))
    assert bad_among_passed(judged([0.9] * 9, [np.nan]), 0.5, 1) == upper_bound(1, 10)


def test_the_chance_to_verify_is_that_of_simulated_checks():
    random = np.random.default_rng(0)
    scores, of_good, of_bad = [0.2, 0.5, 0.8], [0.05, 0.15, 0.8], [0.9, 0.07, 0.03]
    samples = (
        judged(random.choice(scores, 200, p=of_good), random.choice(scores, 80, p=of_bad))
        for _ in range(600)
    )
    met = np.mean([choose_on_held_out(each, Limits(), 1, 0.5).met_limits for each in samples])
    curves = power.ErrorCurves(np.array([[1, 0.1, 0.03]]), np.array([[0, 0.05, 0.2]]))
    assert power.chance_to_verify(curves, 80, 200, Limits()) == pytest.approx([met], abs=0.05)


@pytest.mark.parametrize("limit", [0, 0.1, 1])
def test_the_most_errors_are_the_last_count_whose_bound_is_under_the_limit(limit):
    for groups in (0, 37, 38, 200):
        under = upper_bound(np.arange(groups + 1), groups, 0.02) < limit
        assert power.most_errors(groups, limit, 0.02) == under.sum() - 1


def test_what_a_budget_proves_counts_the_second_labels():
    reach = budget.what_cases_prove(int(200 / budget.labels_a_case(0.08)), 0.08, Limits())
    assert (reach.cases, reach.bad_cases, reach.chance) == (169, 14, 0)
    assert reach.false_pass_bound == pytest.approx(1 - 0.02 ** (1 / 14))
    assert budget.what_cases_prove(1270, 0.08, Limits()).chance == pytest.approx(1)
    assert budget.what_cases_prove(0, 0.08, Limits()).false_pass_bound == 1
