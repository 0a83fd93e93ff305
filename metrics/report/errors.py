"""The open cases on which the judge and gold differ, with both sides' reasons."""

from collections import defaultdict

import numpy as np

from accounts.models import Member
from labeling.cases.content import shown
from labeling.models.cases import Case
from labeling.models.rubrics import Rubric
from labeling.review.answers import current_labels
from labeling.review.case_reviews import reviews_under
from metrics.calibration.held_out.verdicts import refutation_on
from metrics.calibration.models import Calibration
from metrics.calibration.report_types import CaseWithScore, MisjudgedCase
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.calibration.scores.visibility import reveal
from metrics.runs.scores import reasons_of
from metrics.stats.thresholds import passes

MISSED_SHOWN = 50


def error_cases(scored_gold: ScoredGoldSet, threshold: float) -> list[int]:
    """False passes, then false fails, each with the judge's most confident mistake first."""
    judged = scored_gold.judged
    wrong = ~np.isnan(judged.scores) & (passes(judged.scores, threshold) != judged.acceptable)
    order = np.lexsort((-np.abs(judged.scores - threshold), judged.acceptable))
    return [scored_gold.gold_set.tune[at] for at in order[wrong[order]]]


def missed_in_later_gold(
    calibration: Calibration | None, scored_gold: ScoredGoldSet, viewer: Member | None
) -> list[MisjudgedCase]:
    """The first of the errors that refute a calibration, if any do."""
    refutation = refutation_on(calibration, scored_gold) if calibration else None
    missed = refutation.missed if refutation else []
    return describe_errors(scored_gold, viewer, missed[:MISSED_SHOWN]) if missed else []


def describe_scored(
    scored_gold: ScoredGoldSet, viewer: Member | None, case_ids: list[int]
) -> dict[int, CaseWithScore]:
    """One page of cases with their scores, by id and in order. The viewer is exposed to them."""
    rubric = scored_gold.gold_set.rubric
    case_ids = reveal(viewer, rubric, case_ids)
    cases, reasons = Case.objects.in_bulk(case_ids), reasons_of(scored_gold.judge, case_ids)
    return {
        case_id: {
            "id": case_id,
            "case": cases[case_id].key,
            "content": shown(cases[case_id].content, rubric.spec.fields),
            "score": scored_gold.scores[case_id],
            "judge_reason": reasons.get(case_id, ""),
        }
        for case_id in case_ids
    }


def describe_errors(
    scored_gold: ScoredGoldSet, viewer: Member | None, case_ids: list[int]
) -> list[MisjudgedCase]:
    rows = describe_scored(scored_gold, viewer, case_ids)
    labels = labels_with_notes(scored_gold.gold_set.rubric, case_ids)
    bands = scored_gold.gold_set.rubric.spec.bands
    errors: list[MisjudgedCase] = []
    for case_id, row in rows.items():
        gold = scored_gold.gold_set.gold[case_id]
        errors.append(
            {
                **row,
                "kind": "false_fail" if gold.acceptable else "false_pass",
                "gold": {
                    "acceptable": gold.acceptable,
                    "band": None if gold.band is None else bands[gold.band].name,
                    "settled": gold.settled,
                    "reason": gold.reason,
                },
                "labels": [{"band": bands[b].name, "note": note} for b, note in labels[case_id]],
            }
        )
    return errors


def labels_with_notes(rubric: Rubric, case_ids: list[int]) -> dict[int, list[tuple[int, str]]]:
    """Each case's labels, sorted by band so that the order does not reveal the reviewers."""
    reviews = reviews_under(rubric).filter(case__in=case_ids)
    labels = defaultdict(list)
    for case_id, band, note in sorted(
        current_labels(reviews).values_list("review__case", "band", "note")
    ):
        labels[case_id].append((band, note))
    return labels
