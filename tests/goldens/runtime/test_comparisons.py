import random

import pytest
from scipy import stats

from benchmarks.gate_alarms import trials
from goldens.runtime.chance import Successes, chance_at_rate, chance_of_so_few
from goldens.runtime.comparisons import compare, drift, errs_as_calibrated


@pytest.mark.parametrize("seed", range(5))
def test_the_chances_equal_scipys(seed):
    dice = random.Random(seed)
    then_of, now_of = dice.randint(5, 3000), dice.randint(5, 3000)
    then, now = int(0.8 * then_of), int(0.78 * now_of)
    fisher = stats.fisher_exact([[now, now_of - now], [then, then_of - then]], "less").pvalue
    assert chance_of_so_few([Successes(then, then_of, now, now_of)]) == pytest.approx(fisher)
    assert chance_at_rate(now, now_of, 0.8) == pytest.approx(stats.binom.cdf(now, now_of, 0.8))
    up, down = dice.randint(0, 20), dice.randint(1, 30)
    pairs = (
        [Successes(0, 1, 1, 1)] * up + [Successes(1, 1, 0, 1)] * down + [Successes(1, 1, 1, 1)] * 50
    )
    assert chance_of_so_few(pairs) == pytest.approx(stats.binom.cdf(up, up + down, 0.5))


def test_an_unchanged_application_rarely_fails_and_a_worse_one_mostly_does():
    failed, answers = trials(200, 200)
    assert (failed <= 0.02, answers < 2.2) == (True, True)
    assert trials(200, 60, spoiled=0.1)[0] >= 0.6


def always(then, now):
    """An application and a judge that give each input the same verdict every time."""
    questions = [
        {"golden": n, "passed": 5 * ok, "of": 5, "held_out": False} for n, ok in enumerate(then)
    ]
    plan = {"stated_baseline": None, "questions": questions}
    return compare(plan, lambda count: {n: [ok] * count for n, ok in enumerate(now)})


def test_repeats_of_the_same_answers_do_not_make_a_drop_of_a_reshuffle():
    then = [True] * 80 + [False] * 20
    reshuffled = always(then, [False] * 16 + [True] * 74 + [False] * 10)
    assert (reshuffled.chance < 0.005, reshuffled.alarm) == (True, False)
    assert always(then, [False] * 4 + then[4:]).alarm


@pytest.mark.parametrize(("errors", "usual"), [(1, True), (4, True), (5, False)])
def test_a_calibration_without_errors_allows_for_rare_ones(errors, usual):
    assert errs_as_calibrated({"judge_errors": {"unscored": 0, "of": 40}}, errors, 200) == usual


def test_a_judge_that_grows_lenient_has_drifted_though_it_agrees_as_often():
    tune = [{"golden": n, "acceptable": n < 10, "agreed": n >= 10, "of": 1} for n in range(20)]
    assert drift({"tune": tune}, dict.fromkeys(range(20), True)).alarm
