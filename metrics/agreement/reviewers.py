"""Who agrees with whom, who is lenient, and which bands get confused."""

from itertools import combinations

import numpy as np

from labeling.rubrics.spec import RubricSpec
from metrics.agreement.report_types import ConfusedBands, PairAgreement, ReviewerLeniency
from metrics.agreement.rubric_labels import RubricLabels
from metrics.stats.raters.reviewers import band_pairs, leniency, pair

# The pairs grow as the square of the reviewers, and a wider matrix cannot be read.
MOST_COMPARED = 12


def reviewer_rows(labelled: RubricLabels, spec: RubricSpec) -> list[ReviewerLeniency]:
    labels = labelled.labels.paired()
    on_bands, on_verdict = leniency(labels), leniency(labels.verdicts(spec.pass_line))
    counts = np.bincount(labels.reviewer)
    return [
        {
            "name": labelled.reviewers[reviewer],
            "labels": int(counts[reviewer]),
            "leniency": on_bands[reviewer],
            "verdict_leniency": on_verdict[reviewer],
        }
        for reviewer in on_bands
    ]


def pair_rows(labelled: RubricLabels, spec: RubricSpec) -> list[PairAgreement]:
    """Each two of the busiest reviewers who share a case."""
    labels = labelled.labels.paired()
    verdicts = labels.verdicts(spec.pass_line)
    busiest = np.argsort(-np.bincount(labels.reviewer), kind="stable")[:MOST_COMPARED]
    rows: list[PairAgreement] = []
    for first, second in combinations(sorted(busiest), 2):
        on_bands = pair(labels, first, second)
        if cases := on_bands["percent"].n:
            on_verdict = pair(verdicts, first, second)
            rows.append(
                {
                    "reviewers": [labelled.reviewers[first], labelled.reviewers[second]],
                    "cases": cases,
                    **on_bands,
                    "verdict": {"percent": on_verdict["percent"], "kappa": on_verdict["kappa"]},
                }
            )
    return rows


def confused_bands(labelled: RubricLabels, spec: RubricSpec) -> list[ConfusedBands]:
    """Each two bands that reviewers chose for one case, the commonest first."""
    table = band_pairs(labelled.labels)
    rows: list[ConfusedBands] = [
        {
            "bands": [spec.bands[lower].name, spec.bands[upper].name],
            "pairs": int(table[lower, upper]),
            "crosses_pass_line": lower < spec.pass_line <= upper,
        }
        for lower, upper in combinations(range(len(spec.bands)), 2)
        if table[lower, upper]
    ]
    return sorted(rows, key=lambda row: -row["pairs"])
