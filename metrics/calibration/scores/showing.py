"""Helpers for reports on a judge: its open scores, its threshold, and the cases to list."""

from collections.abc import Iterable
from typing import NotRequired, TypeVar, cast

from typing_extensions import TypedDict

from accounts.models import Member
from goldsmith_core.chunks import chunks
from labeling.models.cases import Case
from metrics.calibration.scores.visibility import Hidden, reveal
from metrics.judge.models import Judge
from metrics.runs.scores import scores_of
from metrics.stats import phrases
from metrics.stats.figures import Figure


class ReportedCase(TypedDict):
    pk: int
    case: NotRequired[str]  # the case's key, which `revealed` adds


Row = TypeVar("Row", bound=ReportedCase)


def open_scores(judge: Judge, hidden: Hidden, repeat: int = 1) -> dict[int, float]:
    scored = scores_of(judge, repeat).scored
    return {case: scored[case] for case in sorted(scored) if case not in hidden}


def groups_of(judge: Judge, case_ids: Iterable[int]) -> list[str]:
    groups = dict(judge.project.cases.values_list("id", "group").iterator())
    return [groups[case_id] for case_id in case_ids]


def revealed(viewer: Member | None, judge: Judge, rows: list[Row]) -> list[Row]:
    """Keep the rows that may be shown, add their case keys, and record that the viewer saw them."""
    shown = reveal(viewer, judge.rubric, [row["pk"] for row in rows])
    keys: dict[int, str] = {}
    for chunk in chunks(shown):
        keys |= dict(Case.objects.filter(pk__in=chunk).values_list("id", "key"))
    return [cast(Row, {"case": keys[row["pk"]], **row}) for row in rows if row["pk"] in keys]


def signed(shift: Figure) -> str:
    plus = "+" if round(shift.value or 0, 2) > 0 else ""
    return f"{plus}{phrases.value(shift)} ({phrases.interval(shift)})"


def leaves_out_zero(shift: Figure) -> bool:
    return shift.value is not None and not shift.low <= 0 <= shift.high
