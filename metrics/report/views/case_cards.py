"""The cards of cases, which several pages show."""

from collections.abc import Iterable

from accounts.models import Member
from labeling.cases.content import question_and_answer
from metrics.calibration.report_types import CaseWithScore
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.report.errors import describe_errors


def error_cards(
    scored_gold: ScoredGoldSet, member: Member, case_ids: list[int]
) -> list[dict[str, object]]:
    return readable(scored_gold, describe_errors(scored_gold, member, case_ids))


def readable(scored_gold: ScoredGoldSet, rows: Iterable[CaseWithScore]) -> list[dict[str, object]]:
    return [{**row, **question_and_answer(row["content"])} for row in rows]
