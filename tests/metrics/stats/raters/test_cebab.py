"""Crowd workers' stars from CEBaB, against the figures that others computed from them."""

import csv

import numpy as np
import pytest

from metrics.stats.groups import numbered
from metrics.stats.raters.agreement import agreement
from metrics.stats.raters.labels import LabelArrays
from metrics.stats.raters.substitution import alt_test


@pytest.fixture
def rows(reference_data):
    return list(csv.DictReader((reference_data / "cebab/labels.csv").read_text().splitlines()))


@pytest.fixture
def labels(rows):
    case, reviewer = (numbered([row[column] for row in rows]) for column in ("case", "reviewer"))
    return LabelArrays(case, case, reviewer, np.array([int(row["stars"]) - 1 for row in rows]), 5)


def test_the_coefficients_hold_with_uneven_overlap(labels):
    expected = {
        "percent": 0.4876,
        "alpha_nominal": 0.3572,
        "alpha_ordinal": 0.6788,
        "alpha_interval": 0.6809,
        "fleiss_kappa": 0.3544,
        "gwet_ac1": 0.3607,
    }
    found = agreement(labels)
    assert {name: round(found[name].value, 4) for name in expected} == expected


@pytest.mark.parametrize(
    ("judge", "winning_rate", "advantage"),
    [
        ("gemini_flash", 0.6, 0.82),
        ("gemini_pro", 0.8, 0.87),
        ("gpt-4o", 0.9, 0.90),
        ("llama-31", 0.6, 0.85),
        ("gpt-4o-mini", 0.9, 0.89),
        ("mistral-v03", 0.5, 0.83),
    ],
)
def test_the_alt_test_gives_its_authors_results(
    reference_data, rows, labels, judge, winning_rate, advantage
):
    recorded = csv.DictReader((reference_data / "cebab/judges.csv").read_text().splitlines())
    stars = {row["case"]: int(row[judge]) - 1 for row in recorded}
    found = alt_test(labels, np.array([stars[row["case"]] for row in rows]), 0.1)
    assert (found.winning_rate, round(found.advantage, 2)) == (winning_rate, advantage)
