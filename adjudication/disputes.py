"""A complete case as an adjudicator sees it: labels without names, and the rulings so far."""

import hmac
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from accounts.access import lead_of
from accounts.models import Member, Project, User
from adjudication.gold import gold_of
from adjudication.models import Ruling
from adjudication.rulings import stamp
from labeling.answers import current_labels
from labeling.content import shown
from labeling.exposure import expose_to_sheets
from labeling.models.labels import Dispute, Label, Sheet


def open_to_leads() -> QuerySet[Sheet]:
    """Complete sheets, and incomplete ones for the sake of their ruling alone."""
    sheets = Sheet.objects.filter(Q(complete=True) | Q(standing__gt=0))
    return sheets.select_related("project", "case", "rubric")


def dispute_for(user: User, sheet_id: int) -> tuple[Member, Sheet]:
    sheet = get_object_or_404(open_to_leads(), pk=sheet_id)
    return lead_of(user, sheet.project.slug), sheet


def describe(project: Project, sheets: Sequence[Sheet], lead: User | None) -> list[dict[str, Any]]:
    """Exposes the lead to each of them."""
    expose_to_sheets(lead, sheets)
    labels, rulings = defaultdict(list), defaultdict(list)
    for label in current_labels(sheets).select_related("reviewer"):
        labels[label.sheet_id].append(label)
    said = defaultdict(list)  # by sheet and reviewer: each band and note, amended ones first
    every = Label.objects.filter(sheet__in=sheets, sheet__complete=True).order_by("number")
    for sheet_id, reviewer_id, *answer in every.values_list("sheet", "reviewer", "band", "note"):
        said[sheet_id, reviewer_id].append(answer)
    history = Ruling.objects.filter(sheet__in=sheets).select_related("lead").order_by("number")
    for ruling in history:
        rulings[ruling.sheet_id].append(ruling)
    return [
        _describe(sheet, _shuffled(project, labels[sheet.pk]), said, rulings[sheet.pk], lead)
        for sheet in sheets
    ]


def _shuffled(project: Project, labels: list[Label]) -> list[Label]:
    """An order that holds from one visit to the next, and differs from case to case."""
    key = project.key.encode()
    return sorted(
        labels, key=lambda x: hmac.digest(key, f"{x.sheet_id}/{x.reviewer_id}".encode(), "sha256")
    )


def _describe(
    sheet: Sheet,
    labels: list[Label],
    said: dict[tuple[int, int], list[Any]],
    rulings: list[Ruling],
    lead: User | None,
) -> dict[str, Any]:
    spec = sheet.rubric.spec
    standing = rulings[sheet.standing - 1] if sheet.standing else None
    gold = gold_of(sheet, standing)
    return {
        "id": sheet.pk,
        "case_id": sheet.case.key,
        "case": shown(sheet.case.content, spec.fields),
        "rubric": str(sheet.rubric),
        "blocking": sheet.dispute == Dispute.BLOCKING,
        "state": _state(sheet, standing),
        "labels": [
            {
                "reviewer": _letter(place),
                "band": spec.bands[label.band].name,
                "acceptable": spec.acceptable(label.band),
                "note": label.note,
                "unclear": label.unclear,
                "amends": [
                    {"band": spec.name_of(band), "note": note}
                    for band, note in said[sheet.pk, label.reviewer_id][:-1]
                ],
            }
            for place, label in enumerate(labels)
        ],
        "you_labelled": any(lead and label.reviewer.name == lead.email for label in labels),
        "gold": gold and asdict(gold) | {"band": spec.name_of(gold.band)},
        "amended_since": bool(standing and sheet.complete and standing.revision != sheet.revision),
        "rulings": [describe_ruling(sheet, ruling) for ruling in rulings],
        "stamp": stamp(sheet, len(rulings)),
    }


def _letter(place: int) -> str:
    return (_letter(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def _state(sheet: Sheet, standing: Ruling | None) -> str:
    if standing is None:
        return "agreed" if sheet.dispute == Dispute.NONE else "open"
    if standing.is_question:
        return "question"
    return "excluded" if standing.action == Ruling.Action.EXCLUDE else "ruled"


def describe_ruling(sheet: Sheet, ruling: Ruling) -> dict[str, Any]:
    return {
        "number": ruling.number,
        "action": ruling.action,
        "band": sheet.rubric.spec.name_of(ruling.band),
        "cause": ruling.cause,
        "reason": ruling.reason,
        "owner": ruling.owner,
        "lead": ruling.lead.email if ruling.lead else "the operator",
        "lead_labelled": ruling.lead_labelled,
        "at": ruling.created_at,
    }
