import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from metrics.stats.comparison import Candidate, better_of
from metrics.stats.thresholds import Judged


def judge(wrong, acceptable, groups):
    return Candidate(Judged((wrong != acceptable).astype(float), acceptable, groups), 0.5)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from([0.2, 1, 5, 50]))
def test_the_judge_with_more_of_both_errors_is_never_named(seed, cost):
    """By the counts or by the rates, which differ when one judge's errors lie in one group."""
    random = np.random.default_rng(seed)
    acceptable, groups = random.random(400) < 0.5, np.r_[np.zeros(300, int), 1:101]
    clumped = (groups == 0) & (random.random(400) < 0.9)
    spread = (groups > 0) & (random.random(400) < 0.5)
    pair = [judge(wrong, acceptable, groups) for wrong in (clumped, spread)]
    assert better_of(*pair, cost) is None


def test_the_same_scores_at_an_unlucky_threshold_are_no_worse_judge():
    acceptable = np.arange(200) >= 20
    scores = Judged(
        np.where(acceptable, np.arange(200) % 2 / 5 + 0.6, 0.1), acceptable, np.arange(200)
    )
    assert better_of(Candidate(scores, 0.5), Candidate(scores, 0.7), 5) == "new"
    assert better_of(Candidate(scores, 0.5), Candidate(scores, 0.7, chosen_on_gold=True), 5) is None


def test_a_few_false_fails_do_not_outweigh_false_passes_that_the_cases_could_hide():
    acceptable, groups = np.arange(100) >= 8, np.arange(100)
    strict = judge(groups >= 94, acceptable, groups)
    assert better_of(judge(groups < 0, acceptable, groups), strict, 5) is None
