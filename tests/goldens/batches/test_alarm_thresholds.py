import pytest
from scipy.stats import fisher_exact

from benchmarks.watch_alarms import false_alarms, weeks_to_see
from goldens.batches.watch.alarm_thresholds import (
    SAMPLE_LEVEL,
    fall_in_pass_rate,
    fall_in_samples,
    falls,
)


def fallen(percents, cases=2000, test=fall_in_pass_rate):
    """The weeks under alarm, as each week sees them."""
    hits = [round(percent * cases / 100) for percent in percents]
    return [fall and fall.fallen for fall in falls(hits, [cases] * len(hits), test)]


def test_a_fall_is_dated_and_a_rise_or_a_wobble_is_none():
    assert fallen([90] * 5 + [80] * 3)[-1] == [5, 6, 7]
    assert not any(fallen([80] * 5 + [90] * 3))
    assert not any(fallen([90, 90, 87], 100_000))
    assert not any(fallen([88, 80] * 10))
    assert not any(fallen([80, 80, 80, 95, 80, 80, 80]))
    assert (fallen([10]), fallen([])) == ([None], [])


@pytest.mark.parametrize("test", [fall_in_pass_rate, fall_in_samples])
@pytest.mark.parametrize("cases", [60, 2000])
def test_an_incident_neither_hides_the_next_fall_nor_ends_before_quality_is_back(test, cases):
    assert fallen([90, 90, 20, 90, 90, 90, 40, 40], cases, test)[2:] == [
        *([2], None, None, None),
        *([6], [6, 7]),
    ]
    assert fallen([90, 90, 90, 90, 40, 75, 75, 90], cases, test)[4:] == [
        [4],
        [4, 5],
        [4, 5, 6],
        None,
    ]
    assert fallen([20, 90, 90, 90, 40], cases, test)[-1] == [4]
    assert fallen([90, 90, 90, 65, 65, 65, 20], cases, test)[-2:] == [[3, 4, 5], [6]]


def test_samples_are_compared_by_fishers_test():
    for good in range(10, 30):
        chance = fisher_exact([[good, 30 - good], [270, 30]], "less").pvalue
        assert (fall_in_samples([270, good], [300, 30]) == 1) == (chance <= SAMPLE_LEVEL)


@pytest.mark.slow
def test_at_most_one_year_in_twenty_has_a_false_alarm_with_three_points_of_variation():
    assert false_alarms(2000, 0.03, 400) <= 0.05


def test_a_second_fall_is_seen_as_soon_as_a_first():
    first = weeks_to_see(2000, 26, True, 30)[0]
    assert weeks_to_see(2000, 26, True, 30, incident=(0.7, 1))[0] == first == 2
