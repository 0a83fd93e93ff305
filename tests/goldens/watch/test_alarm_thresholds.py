from scipy.stats import fisher_exact

from benchmarks.watch_alarms import false_alarms, weeks_to_see
from goldens.watch.alarm_thresholds import SAMPLE_LEVEL, fall_in_pass_rate, fall_in_samples


def test_a_fall_is_dated_and_a_rise_or_a_wobble_is_none():
    assert fall_in_pass_rate([0.9] * 5 + [0.8] * 3, [2000] * 8) == 5
    assert fall_in_pass_rate([0.8] * 5 + [0.9] * 3, [2000] * 8) is None
    assert fall_in_pass_rate([0.9, 0.9, 0.87], [100_000] * 3) is None
    assert fall_in_pass_rate([0.9, 0.7] * 5, [2000] * 10) is None
    assert fall_in_pass_rate([0.1], [2000]) is None


def test_samples_are_compared_by_fishers_test():
    for good in range(10, 30):
        chance = fisher_exact([[good, 30 - good], [270, 30]], "less").pvalue
        assert (fall_in_samples([270, good], [300, 30]) == 1) == (chance <= SAMPLE_LEVEL)


def test_a_steady_year_seldom_alarms_and_a_fall_soon_does():
    assert false_alarms(2000, 0.02, 20) <= 0.1
    assert weeks_to_see(2000, 26, True, 20)[0] <= 2
