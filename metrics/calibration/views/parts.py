"""What several of these pages show."""

from typing import Any

from accounts.models import Member
from labeling.content import opening_words
from metrics.calibration.charts import threshold_chart
from metrics.calibration.errors import describe_errors
from metrics.calibration.tuning import Tuning
from metrics.stats.thresholds import passes


def threshold_panel(found: dict[str, Any]) -> dict[str, Any]:
    """The values for `calibration/panel.html`, from the plain form of `at_threshold`."""
    rows, threshold = found["thresholds"], found["threshold"]
    here = next((row for row in rows if passes(row["threshold"], threshold)), None)
    return found | {
        "chart": threshold_chart(rows, threshold),
        "thresholds": [row | {"chosen": row is here} for row in rows],
    }


def error_cards(tuning: Tuning, member: Member, case_ids: list[int]) -> list[dict[str, Any]]:
    return readable(tuning, describe_errors(tuning, member, case_ids))


def readable(tuning: Tuning, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    fields = tuning.standard.rubric.spec.fields
    answer = ["actual_output"] if "actual_output" in fields else fields
    return [row | {"opening": opening_words(row["content"], answer)} for row in rows]
