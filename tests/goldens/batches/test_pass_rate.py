import random

import pytest

from adjudication import rulings
from goldens.batches.pass_rate import NO_SAMPLE, BatchResult
from goldens.batches.sampling import open_sample
from labeling.cases.batches import find_batch
from labeling.rounds.selection import Selection
from metrics.stats.figures import plain
from tests.judging import judge_with
from tests.metrics.calibration.scored import label, scored_gold

MONTH = {"batch": "may", "split": "monitor"}


@pytest.fixture
def truth(team):
    """24 cases, half of them acceptable. The judge passes those and half of the others."""
    cases = team.add_cases(24, **MONTH)
    judge_with(team, {case: 0.9 if n < 18 else n / 1000 for n, case in enumerate(cases)})
    return {case: "good" if n < 12 else "bad" for n, case in enumerate(cases)}


def result(team):
    return BatchResult(scored_gold(team), find_batch(team.project, "may"))


def estimate(team):
    return plain(result(team).report())


def sample(team, size):
    judge = scored_gold(team).judge
    return open_sample(judge, find_batch(team.project, "may"), None, size=size)[0]


def finish(team, truth):
    for member in (team.first, team.second):
        team.label_all(member, truth.get)


def test_without_a_sample_there_is_only_the_judges_rate_marked_uncorrected(team, truth):
    report = estimate(team)
    assert (report["raw"]["value"], report["raw"]["n"]) == (0.75, 24)
    assert report["corrected"] == {"value": None, "why": NO_SAMPLE}
    assert report["finding"].startswith("The judge passes 18 of 24 answers. That is its opinion")


def test_the_worst_answers_are_the_lowest_scores(team, truth):
    worst = result(team).worst()
    assert worst == [case.pk for case in list(truth)[18:] + list(truth)[:4]]


def test_imported_or_filtered_gold_corrects_nothing(team, truth):
    cases = list(truth)
    label(team, {case: [truth[case]] * 2 for case in cases[:8]})
    team.open_round(cases=[case.pk for case in cases[18:]], selection=Selection(sample=3))
    finish(team, truth)
    assert estimate(team)["corrected"]["value"] is None


def test_a_random_sample_corrects_the_rate_once_all_of_it_has_a_verdict(team, truth):
    sample(team, 23)
    team.label_all(team.first, truth.get)
    team.label(team.second, truth.get)
    assert "still has 22 cases with no verdict" in estimate(team)["corrected"]["why"]
    finish(team, truth)
    corrected = estimate(team)["corrected"]
    assert corrected["n"] == 23
    assert corrected["value"] == pytest.approx(0.5, abs=0.04)
    assert corrected["low"] <= 0.5 <= corrected["high"] < 0.75


def test_cases_labelled_before_the_draw_do_not_bias_it(team, truth):
    random.seed(1)
    label(team, {case: ["bad"] * 2 for case in list(truth)[12:]})
    sample(team, 4)
    finish(team, truth)
    report = estimate(team)
    corrected = report["corrected"]
    assert 4 < corrected["n"] < 16
    assert corrected["low"] <= 0.5 <= corrected["high"] < 0.9


def test_two_random_rounds_in_turn_are_one_sample(team, truth):
    for _ in range(2):
        sample(team, 4)
        finish(team, truth)
    report = estimate(team)
    assert (report["corrected"]["n"], report["sample_rounds"]) == (8, [1, 2])


def test_cases_added_after_the_draw_could_be_anything(team, truth):
    sample(team, 24)
    finish(team, truth)
    team.add_cases(8, **MONTH)
    corrected = estimate(team)["corrected"]
    assert (corrected["low"], corrected["high"]) == pytest.approx((12 / 32, 20 / 32))
    assert estimate(team)["finding"].startswith("About 50% of this batch is acceptable (37 to 63%)")


def test_an_excluded_case_of_the_sample_could_have_been_either(team, truth):
    sample(team, 24)
    finish(team, truth)
    rulings.exclude(team.review(next(iter(truth))), None, reason="Unreadable.")
    corrected = estimate(team)["corrected"]
    assert (corrected["low"], corrected["high"]) == pytest.approx((11 / 24, 12 / 24))


def test_sealed_cases_of_a_batch_are_left_out_of_the_raw_rate(team, truth):
    judge_with(team, dict.fromkeys(team.add_cases(5, batch="may", split="held-out"), 0.0))
    report = estimate(team)
    assert (report["raw"]["value"], report["withheld"]["sealed"]) == (0.75, 5)


def test_a_batch_whose_every_case_has_gold_has_an_exact_rate(team, truth):
    label(team, {case: [band] * 2 for case, band in truth.items()})
    assert estimate(team)["finding"].startswith("50% of this batch is acceptable, ")
