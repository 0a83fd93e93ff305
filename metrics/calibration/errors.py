"""The open cases on which the judge and gold differ, with both sides' reasons."""

from collections import defaultdict
from typing import Any

import numpy as np

from accounts.models import Member
from labeling.answers import current_labels
from labeling.content import shown
from labeling.models.cases import Case
from labeling.sheets import sheets_under
from metrics.calibration.models import Calibration
from metrics.calibration.tuning import Tuning
from metrics.calibration.verdicts import refutation_of_a_met_check
from metrics.calibration.visibility import reveal
from metrics.judge.scores import reasons_of
from metrics.stats.thresholds import passes

MISSED_SHOWN = 50


def error_cases(tuning: Tuning, threshold: float) -> list[int]:
    """False passes, then false fails, each with the judge's most confident mistake first."""
    judged = tuning.judged
    wrong = ~np.isnan(judged.scores) & (passes(judged.scores, threshold) != judged.acceptable)
    order = np.lexsort((-np.abs(judged.scores - threshold), judged.acceptable))
    return [tuning.standard.tune[at] for at in order[wrong[order]]]


def false_passes(tuning: Tuning, threshold: float) -> list[int]:
    gold = tuning.standard.gold
    return [case_id for case_id in error_cases(tuning, threshold) if not gold[case_id].acceptable]


def missed_in_later_gold(
    calibration: Calibration | None, tuning: Tuning, viewer: Member | None
) -> list[dict[str, Any]]:
    """The first of the errors that refute a calibration, if any do."""
    refutation = refutation_of_a_met_check(calibration, tuning) if calibration else None
    missed = refutation.missed if refutation else []
    return describe_errors(tuning, viewer, missed[:MISSED_SHOWN]) if missed else []


def describe_scored(
    tuning: Tuning, viewer: Member | None, case_ids: list[int]
) -> dict[int, dict[str, Any]]:
    """One page of cases with their scores, by id and in order. The viewer is exposed to them."""
    rubric = tuning.standard.rubric
    case_ids = reveal(viewer, rubric, case_ids)
    cases, reasons = Case.objects.in_bulk(case_ids), reasons_of(tuning.judge, case_ids)
    return {
        case_id: {
            "id": case_id,
            "case": cases[case_id].key,
            "content": shown(cases[case_id].content, rubric.spec.fields),
            "score": tuning.scores[case_id],
            "judge_reason": reasons.get(case_id, ""),
        }
        for case_id in case_ids
    }


def describe_errors(
    tuning: Tuning, viewer: Member | None, case_ids: list[int]
) -> list[dict[str, Any]]:
    rows, labels = describe_scored(tuning, viewer, case_ids), _labels(tuning, case_ids)
    bands = tuning.standard.rubric.spec.bands
    for case_id, row in rows.items():
        gold = tuning.standard.gold[case_id]
        row["kind"] = "false_fail" if gold.acceptable else "false_pass"
        row["gold"] = {
            "acceptable": gold.acceptable,
            "band": None if gold.band is None else bands[gold.band].name,
            "settled": gold.settled,
            "reason": gold.reason,
        }
        row["labels"] = [{"band": bands[b].name, "note": note} for b, note in labels[case_id]]
    return list(rows.values())


def _labels(tuning: Tuning, case_ids: list[int]) -> dict[int, list[tuple[int, str]]]:
    """In the order of the bands, which says nothing of who gave them."""
    sheets = sheets_under(tuning.standard.rubric).filter(case__in=case_ids)
    labels = defaultdict(list)
    for case_id, band, note in sorted(
        current_labels(sheets).values_list("sheet__case", "band", "note")
    ):
        labels[case_id].append((band, note))
    return labels
