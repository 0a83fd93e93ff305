"""Where each sheet stands. It counts labels and never reads one."""

from datetime import datetime

from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from typing_extensions import TypedDict

from labeling.models.rounds import Assignment, Round
from labeling.models.sheets import BlindSheet
from labeling.review.leases import SHEET_LEASE


class SheetSummary(TypedDict):
    id: int
    reviewer: str
    state: str  # out, back, expired or cancelled
    until: datetime
    cases: int
    done: int


def expiry_of(sheet: BlindSheet) -> datetime:
    return sheet.created_at + SHEET_LEASE


def sheets_out(**which: object) -> QuerySet[BlindSheet]:
    """Those that still reserve their cases."""
    recent = BlindSheet.objects.filter(created_at__gt=timezone.now() - SHEET_LEASE)
    waiting = recent.filter(returned_at=None, cancelled_at=None, **which)
    return waiting.exclude(round__state=Round.State.CLOSED).order_by("pk")


def describe_sheets(round: Round) -> list[SheetSummary]:
    out = set(sheets_out(round=round).values_list("pk", flat=True))
    done = Count("rows", filter=Q(rows__assignment__state=Assignment.State.DONE))
    sheets = round.sheets.select_related("reviewer").annotate(cases=Count("rows"), done=done)
    return [
        {
            "id": sheet.number,
            "reviewer": sheet.reviewer.name,
            "state": "out" if sheet.pk in out else _ending(sheet),
            "until": expiry_of(sheet),
            "cases": sheet.cases,
            "done": sheet.done,
        }
        for sheet in sheets.order_by("number")
    ]


def _ending(sheet: BlindSheet) -> str:
    return "back" if sheet.returned_at else "cancelled" if sheet.cancelled_at else "expired"
