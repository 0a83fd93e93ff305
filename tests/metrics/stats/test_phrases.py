import pytest

from metrics.stats import phrases
from metrics.stats.figures import Figure


@pytest.mark.parametrize(
    ("share", "words"),
    [(0, "0"), (0.0001, "under 0.1"), (0.004, "0.4"), (0.064, "6"), (0.996, "99.6"), (1, "100")],
)
def test_a_rare_error_never_reads_as_none(share, words):
    assert phrases.per_hundred(share) == words


def test_a_bound_is_rounded_outward():
    assert (phrases.at_most(0.071), phrases.at_most(0.07)) == ("8", "7")
    assert phrases.interval(Figure(0.5, 0.419, 0.581, 9), share=True) == "41 to 59%"


def test_a_bound_under_its_limit_does_not_read_as_the_limit():
    assert phrases.at_most(0.0974, 0.1) == "9.8"


def test_a_forecast_has_two_digits_and_is_not_too_low():
    assert [phrases.roughly(count) for count in (7, 41, 100, 78_101)] == [7, 41, 100, 79_000]
