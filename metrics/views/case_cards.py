"""The threshold panel and the cards of cases, which several pages show."""

from collections.abc import Iterable
from typing import Any

from accounts.models import Member
from labeling.cases.content import opening_of_answer
from metrics.calibration.report_types import CaseWithScore
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.calibration.tune.errors import describe_errors
from metrics.stats.thresholds import passes
from metrics.views.charts import threshold_chart


def threshold_panel(found: dict[str, Any]) -> dict[str, Any]:
    """The values for `calibration/panel.html`, from the plain form of `at_threshold`."""
    rows, threshold = found["thresholds"], found["threshold"]
    here = next((row for row in rows if passes(row["threshold"], threshold)), None)
    return found | {
        "chart": threshold_chart(rows, threshold),
        "thresholds": [row | {"chosen": row is here} for row in rows],
    }


def error_cards(
    scored_gold: ScoredGoldSet, member: Member, case_ids: list[int]
) -> list[dict[str, object]]:
    return readable(scored_gold, describe_errors(scored_gold, member, case_ids))


def readable(scored_gold: ScoredGoldSet, rows: Iterable[CaseWithScore]) -> list[dict[str, object]]:
    fields = scored_gold.gold_set.rubric.spec.fields
    return [{**row, "opening": opening_of_answer(row["content"], fields)} for row in rows]
