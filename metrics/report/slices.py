"""Where on `tune` the judge fails. Slices of held-out cases would leak their scores."""

from collections import defaultdict
from typing import Literal

import numpy as np

from goldsmith_core.plurals import counted
from labeling.models.cases import Split
from metrics.calibration.report_types import SliceReport, SliceRow
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.stats.slices import slice_rates

# A column with more values than this is an id or free text, and no way to divide cases.
MOST_VALUES = 500
RATES: dict[Literal["false_pass", "false_fail"], str] = {
    "false_pass": "false passes",
    "false_fail": "false fails",
}


def slice_report(scored_gold: ScoredGoldSet, threshold: float) -> SliceReport:
    columns = _columns(scored_gold)
    skipped = sorted(name for name, values in columns.items() if len(values) > MOST_VALUES)
    parts = [
        (name, value, positions)
        for name in sorted(columns.keys() - set(skipped))
        for value, positions in sorted(columns[name].items())
    ]
    rates = slice_rates(scored_gold.unaimed, [np.array(part[2]) for part in parts], threshold)
    rows: list[SliceRow] = [
        {
            "slice": name,
            "value": value,
            "cases": len(at),
            "false_pass": both[0],
            "false_fail": both[1],
        }
        for (name, value, at), both in zip(parts, rates, strict=True)
    ]
    rows.sort(key=_badness, reverse=True)
    return {"threshold": threshold, "finding": _finding(rows), "rows": rows, "skipped": skipped}


def _columns(scored_gold: ScoredGoldSet) -> dict[str, dict[str, list[int]]]:
    position = {case_id: at for at, case_id in enumerate(scored_gold.unaimed_cases)}
    cases = scored_gold.gold_set.rubric.project.cases.filter(split=Split.TUNE)
    columns: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for case_id, slices in cases.order_by("pk").values_list("pk", "slices").iterator():
        for name, value in slices.items() if case_id in position else ():
            columns[name][value].append(position[case_id])
    return columns


def _badness(row: SliceRow) -> list[float]:
    """Alarms first, false passes before false fails, and slices too small to tell last."""
    sides = [row[name] for name in RATES]
    rates = [side.rate.value or 0.0 for side in sides]
    told = [-1.0 if side.too_small else rate for side, rate in zip(sides, rates, strict=True)]
    return [*(side.alarm for side in sides), *told, *rates]


def _finding(rows: list[SliceRow]) -> str:
    if not rows:
        return "These cases have no slices. Any extra column of an import becomes one."
    raised = [(row, words) for row in rows for name, words in RATES.items() if row[name].alarm]
    slices = counted(len(rows), "slice")
    if raised:
        (worst, words), others = raised[0], len(raised) - 1
        rest = f", with {counted(others, 'more alarm')} below" if others else ""
        return (
            f"The judge makes more {words} where {worst['slice']} is {worst['value']} than chance "
            f"explains among {slices}{rest}."
        )
    if all(row[name].too_small for row in rows for name in RATES):
        return "Every slice is too small to tell."
    return f"No slice is worse than the whole by more than chance explains among {slices}."
