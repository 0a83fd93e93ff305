"""A lead's decisions on one sheet.

Each takes `seen`, the sheet's `stamp` when the lead looked at it, and is refused if the sheet has
changed since. Without it, a standing ruling is still never overwritten.
"""

from collections.abc import Callable, Mapping
from typing import Any

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from accounts.refusals import Conflict, Refused
from adjudication.models import Cause, Ruling
from labeling import sheets, steering
from labeling.exposure import expose_to_sheets
from labeling.labels import LONGEST_NOTE
from labeling.models.cases import ERASED, Case
from labeling.models.labels import Sheet

Action = Ruling.Action


def stamp(sheet: Sheet, ruling_count: int) -> str:
    return f"{sheet.revision if sheet.complete else 0}.{ruling_count}"


def decide(
    sheet: Sheet, lead: User | None, decision: str, given: Mapping[str, str]
) -> Ruling | None:
    """Carry out one of DECISIONS with what a form, a call or a command gave for it."""
    operation, needs = DECISIONS[decision]
    return operation(sheet, lead, **{name: given.get(name, "") for name in (*needs, "seen")})


def outcome(sheet: Sheet, ruling: Ruling | None) -> str:
    if ruling is None:
        return f"{sheet.case.key} goes back for one more blind label."
    if ruling.is_question:
        return f"{sheet.case.key} stays out of gold until {ruling.owner} answers the question."
    if ruling.band is not None:
        return f"Ruled {sheet.case.key} {sheet.rubric.spec.name_of(ruling.band)}."
    return f"{'Excluded' if ruling.action == Action.EXCLUDE else 'Reopened'} {sheet.case.key}."


@transaction.atomic
def rule(
    sheet: Sheet,
    lead: User | None,
    *,
    band: str,
    cause: str,
    reason: str,
    owner: str = "",
    seen: str = "",
) -> Ruling:
    """Give the final band. With the cause `product` it waits, out of gold, for an answer."""
    if cause not in Cause.values:
        raise Refused(f"Choose the cause: {', '.join(Cause.values)}.")
    if not band and cause != Cause.PRODUCT:
        raise Refused("Choose the final band.")
    if len(owner) > 254:
        raise Refused("An owner's name has at most 254 characters.")
    position = sheet.rubric.spec.band_for(band) if band else None
    _lock_unruled(sheet, seen)
    owner = (owner.strip() or str(lead or "the operator")) if cause == Cause.PRODUCT else ""
    ruling = append(sheet, lead, Action.RULE, reason, band=position, cause=cause, owner=owner)
    _record(sheet, lead, "ruled")
    return ruling


@transaction.atomic
def exclude(sheet: Sheet, lead: User | None, *, reason: str, seen: str = "") -> Ruling:
    _lock_unruled(sheet, seen)
    _record(sheet, lead, "excluded a case")
    return append(sheet, lead, Action.EXCLUDE, reason)


@transaction.atomic
def ask_for_another_label(sheet: Sheet, lead: User | None, *, seen: str = "") -> None:
    _lock_unruled(sheet, seen)
    expose_to_sheets(lead, [sheet])
    steering.add_slot(sheet)
    _record(sheet, lead, "asked for one more label")


@transaction.atomic
def answer(sheet: Sheet, lead: User | None, *, band: str, reason: str, seen: str = "") -> Ruling:
    """Record the product decision that a question waited for, and the band that follows."""
    position = sheet.rubric.spec.band_for(band)
    _lock(sheet, seen)
    question = sheet.rulings.filter(number=sheet.standing).first()
    if not (question and question.is_question):
        raise Conflict("This case has no open product question.")
    _record(sheet, lead, "answered a product question")
    return append(
        sheet, lead, Action.ANSWER, reason, band=position, cause=Cause.PRODUCT, owner=question.owner
    )


@transaction.atomic
def reopen(sheet: Sheet, lead: User | None, *, reason: str, seen: str = "") -> Ruling:
    _lock(sheet, seen)
    if not sheet.standing:
        raise Conflict("No ruling stands on this case.")
    _record(sheet, lead, "reopened a ruling")
    return append(sheet, lead, Action.REOPEN, reason)


DECISIONS: dict[str, tuple[Callable[..., Ruling | None], tuple[str, ...]]] = {
    "rule": (rule, ("band", "cause", "reason", "owner")),
    "exclude": (exclude, ("reason",)),
    "another-label": (ask_for_another_label, ()),
    "answer": (answer, ("band", "reason")),
    "reopen": (reopen, ("reason",)),
}


def _lock(sheet: Sheet, seen: str) -> None:
    lock_project(sheet.project)
    # All of the case's sheets, in the desk's order: one more label touches its other rubrics.
    list(Sheet.objects.filter(case=sheet.case_id).select_for_update(no_key=True).order_by("id"))
    sheet.refresh_from_db()
    if seen and seen != stamp(sheet, sheet.rulings.count()):
        raise Conflict("A label or ruling on this case changed while you read it. Look again.")


def _lock_unruled(sheet: Sheet, seen: str) -> None:
    _lock(sheet, seen)
    if sheet.standing:
        raise Conflict("Someone has ruled on this case already. Reopen that ruling to change it.")
    if not sheet.complete:
        raise Conflict("This case is waiting for more labels.")


def append(sheet: Sheet, lead: User | None, action: str, reason: str, **decision: Any) -> Ruling:
    """Add to a locked sheet's history, and make that the ruling which stands."""
    if not reason.strip():
        raise Refused("Give the reason: the reviewers and your future self will read it.")
    if len(reason) > LONGEST_NOTE:
        raise Refused(f"A reason has at most {LONGEST_NOTE:,} characters.")
    is_erased = Case.objects.filter(pk=sheet.case_id, erased_at__isnull=False).exists()
    ruling = sheet.rulings.create(
        number=sheet.rulings.count() + 1,
        action=action,
        reason=ERASED if is_erased else reason.strip().replace("\r\n", "\n"),
        lead=lead,
        lead_labelled=bool(lead and sheet.labels.filter(reviewer__name=lead.email).exists()),
        revision=sheet.revision,
        lowest=sheet.lowest,
        highest=sheet.highest,
        **decision,
    )
    sheets.store([sheet], standing=0 if action == Action.REOPEN else ruling.number)
    if sheet.complete:
        expose_to_sheets(lead, [sheet])
    return ruling


def _record(sheet: Sheet, lead: User | None, action: str) -> None:
    audit.record(sheet.project, lead, action, f"{sheet.case.key} under {sheet.rubric}")
