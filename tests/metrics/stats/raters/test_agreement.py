import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from metrics.stats.raters.agreement import agreement, change, cohen
from tests.metrics.stats.samples import as_labels, ratings

seeds = pytest.mark.parametrize("seed", range(5))


@seeds
@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_alpha_equals_the_krippendorff_package_with_missing_labels(seed, level):
    table = ratings(seed, missing=0.35)
    expected = krippendorff.alpha(table, level_of_measurement=level, value_domain=range(5))
    assert agreement(as_labels(table))[f"alpha_{level}"].value == pytest.approx(expected)


@seeds
def test_fleiss_kappa_equals_statsmodels(seed):
    table = ratings(seed)
    expected = fleiss_kappa(aggregate_raters(table.T.astype(int))[0])
    assert agreement(as_labels(table))["fleiss_kappa"].value == pytest.approx(expected)


@seeds
@pytest.mark.parametrize("weights", [None, "linear", "quadratic"])
def test_cohens_kappa_equals_scikit_learn(seed, weights):
    first, second = ratings(seed, reviewers=2).astype(int)
    found = cohen(first, second, np.arange(80), 5)[f"kappa_{weights}" if weights else "kappa"]
    assert found.value == pytest.approx(cohen_kappa_score(first, second, weights=weights))


@seeds
@pytest.mark.parametrize("name", ["gwet_ac1", "gwet_ac2"])
def test_gwets_coefficients_equal_his_formula_worked_case_by_case(seed, name):
    table = ratings(seed, missing=0.3)
    steps = np.subtract.outer(range(5), range(5))
    weights = np.eye(5) if name == "gwet_ac1" else 1 - steps**2 / 16
    counts = [np.bincount(case[~np.isnan(case)].astype(int), minlength=5) for case in table.T]
    counts = [r for r in counts if r.sum() > 1]
    agreed = np.mean([r @ (weights @ r - 1) / (r.sum() * (r.sum() - 1)) for r in counts])
    shares = np.mean([r / r.sum() for r in counts], axis=0)
    chance = weights.sum() / 20 * shares @ (1 - shares)
    expected = (agreed - chance) / (1 - chance)
    assert agreement(as_labels(table))[name].value == pytest.approx(expected)


def test_percent_is_the_share_of_agreeing_pairs_averaged_over_cases():
    found = agreement(as_labels([[0, 1, 4], [0, 1, np.nan], [np.nan, 2, np.nan]]))["percent"]
    assert (found.value, found.n) == (pytest.approx((1 + 1 / 3) / 2), 2)


def test_identical_labels_leave_alpha_undefined_and_percent_defined():
    found = agreement(as_labels(np.full((2, 30), 3)))
    assert found["alpha_ordinal"].value is None
    assert "Every label is the same" in found["alpha_ordinal"].why
    assert found["percent"].value == 1


@pytest.mark.parametrize("table", [np.empty((2, 0)), [[1, 2, 3]]])
def test_without_a_pair_of_labels_every_figure_says_why(table):
    assert {f.why for f in agreement(as_labels(table)).values()} == {"No case has two labels yet."}


def test_perfect_agreement_on_few_cases_is_not_certain():
    found = agreement(
        as_labels([[0, 1] * 10] * 2, bands=2),
    )["alpha_nominal"]
    assert found.value == found.high == 1
    assert found.low < 0.8


def test_copies_within_a_group_do_not_narrow_the_interval():
    table = ratings(0, cases=40)
    once = agreement(as_labels(table))["alpha_ordinal"]
    copied = agreement(as_labels(table.repeat(8, axis=1), group_size=8))["alpha_ordinal"]
    assert copied.high - copied.low > 0.8 * (once.high - once.low)


def test_one_group_gives_a_value_and_no_precision():
    found = agreement(as_labels(ratings(0), group_size=80))["alpha_ordinal"]
    assert (found.low, found.high) == (-1, 1)


def test_the_order_of_cases_changes_nothing():
    table = ratings(1)
    assert agreement(as_labels(table)) == agreement(as_labels(table[:, ::-1]))


def test_a_change_is_the_difference_of_the_two_coefficients_even_across_band_counts():
    noisy, exact = as_labels(ratings(0, bands=3), 3), as_labels(ratings(1, 1).repeat(2, axis=0))
    found = change(noisy, exact, "alpha_ordinal")
    assert found.value == pytest.approx(1 - agreement(noisy)["alpha_ordinal"].value)
    assert found.low > 0


def test_two_samples_of_one_process_show_no_change():
    found = change(as_labels(ratings(0)), as_labels(ratings(1)), "alpha_ordinal")
    assert found.low < 0 < found.high
