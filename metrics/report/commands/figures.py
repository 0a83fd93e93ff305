"""Figures on a terminal."""

from collections.abc import Sequence
from typing import Any

from rich.table import Table

from goldsmith_core.commands.output import table
from labeling.cases.content import question_and_answer
from metrics.calibration.report_types import MisjudgedCase
from metrics.stats import phrases
from metrics.stats.figures import Figure, StoredFigure

REASON_SHOWN = 200  # characters
COUNTS = {
    "true_fail": "Bad answers failed",
    "false_pass": "Bad answers passed",
    "true_pass": "Good answers passed",
    "false_fail": "Good answers failed",
    "unscored": "Unscored",
}
FIGURES = {
    "false_pass_rate": "False-pass rate",
    "false_fail_rate": "False-fail rate",
    "kappa": "Cohen's kappa",
}


def cell(figure: StoredFigure, *, share: bool = False) -> str:
    return phrases.in_full(Figure(**figure), share=share)


def confusion_table(splits: dict[str, dict[str, Any]]) -> Table:
    counts = [[name, *(f"{s[key]:,}" for s in splits.values())] for key, name in COUNTS.items()]
    figures = [
        [name, *(cell(s[key], share=key != "kappa") for s in splits.values())]
        for key, name in FIGURES.items()
    ]
    return table(["", *splits], counts + figures)


def errors_table(rows: Sequence[MisjudgedCase]) -> Table | str:
    """Cases on which the judge and gold differ, as `describe_errors` gives them."""
    cells = (
        [
            row["case"],
            question_and_answer(row["content"], REASON_SHOWN)["question"],
            f"{row['kind'].replace('_', ' ')}, {row['score']:g}",
            row["judge_reason"],
            "; ".join(f"{label['band']} {label['note']}".strip() for label in row["labels"]),
        ]
        for row in rows
    )
    return (
        table(["Case", "Question", "Error", "The judge's reason", "Reviewers"], cells)
        if rows
        else ""
    )
