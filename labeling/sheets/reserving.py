"""Reserving a round's cases for a sheet, and giving them back."""

import secrets
from collections.abc import Callable
from itertools import islice

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from accounts import audit
from accounts.models import Member, Role, User
from accounts.projects import lock_project
from goldsmith_core.errors import Refused
from goldsmith_core.numbering import next_number
from goldsmith_core.plurals import counted
from labeling.models.cases import Case
from labeling.models.labels import Reviewer
from labeling.models.rounds import Assignment, Round
from labeling.models.sheets import BlindSheet, SheetRow
from labeling.review.assignment import assignments_for_a_sheet
from labeling.rounds import slots
from labeling.sheets.states import expiry_of, sheets_out

TOKEN_LETTERS = "bcdfghjkmnpqrstvwxz"  # no spreadsheet takes these for a number, date or word


def reserve(
    round: Round, reviewer: Reviewer, most: int, fits: Callable[[Case], bool], actor: User | None
) -> BlindSheet | None:
    """None if the round has no case for this person. Lock the project first."""
    member = as_member(reviewer, _user_for(reviewer))
    if member.pk:  # so that their desk takes no case meanwhile
        Member.objects.select_for_update(no_key=True).get(pk=member.pk)
    taken = {a.case_id: a for a in islice(assignments_for_a_sheet(member, round, fits), most)}
    if not taken:
        return None
    sheet = round.sheets.create(
        number=next_number(round.sheets.all()), reviewer=reviewer, user=member.user
    )
    sheet.rubrics.set(round.versions)
    held = slots.open_slots(round.pk, case__in=list(taken), holder=member.user)
    held.update(lease_until=expiry_of(sheet))
    Assignment.objects.filter(pk__in=[each.pk for each in taken.values()]).update(
        state=Assignment.State.ON_SHEET, changed_at=sheet.created_at
    )
    SheetRow.objects.bulk_create(
        SheetRow(
            sheet=sheet,
            assignment=taken[case_id],
            token=_token(),
            given_before=taken[case_id].state != Assignment.State.HELD,
        )
        for case_id in dict.fromkeys(held.order_by("position", "pk").values_list("case", flat=True))
    )
    audit.record(
        round.project, actor, "made a sheet", f"{named(sheet)}: {counted(len(taken), 'case')}"
    )
    return sheet


def as_member(reviewer: Reviewer, user: User) -> Member:
    """The member, or an unsaved one that gives a person without an account the desk's rules."""
    member = Member.objects.filter(project=reviewer.project_id, user=user).first()
    member = member or Member(project=reviewer.project, user=user, role=Role.REVIEWER)
    member.reviewer_name = reviewer.name
    return member


def named(sheet: BlindSheet) -> str:
    return f"sheet {sheet.number} of round {sheet.round.number}"


def find_sheet(round: Round, number: int) -> BlindSheet:
    if sheet := round.sheets.filter(number=number).first():
        return sheet
    raise Refused(f"Round {round.number} has no sheet {number}.")


@transaction.atomic
def cancel(sheet: BlindSheet, actor: User | None) -> None:
    lock_project(sheet.round.project)
    if not sheets_out(pk=sheet.pk).exists():
        raise Refused(f"Nothing is reserved for {named(sheet)} any more.")
    release(sheet)
    BlindSheet.objects.filter(pk=sheet.pk).update(cancelled_at=timezone.now())
    audit.record(sheet.round.project, actor, "cancelled a sheet", named(sheet))


def release(sheet: BlindSheet) -> None:
    """Put its unlabelled cases back in the queue, unless a later sheet holds them."""
    later = SheetRow.objects.filter(assignment=OuterRef("pk"), sheet__gt=sheet.pk)
    waiting = Assignment.objects.filter(
        ~Exists(later), pk__in=sheet.rows.values("assignment"), state=Assignment.State.ON_SHEET
    )
    for assignment in waiting.select_for_update(no_key=True).order_by("pk"):
        slots.release(assignment)
        slots.set_assignment_state(assignment, Assignment.State.DEFERRED)


def _user_for(reviewer: Reviewer) -> User:
    member = reviewer.project.members.filter(user__email=reviewer.name).first()
    if known := member or reviewer.sheets.order_by("pk").last():
        return known.user
    address = f"sheet-{secrets.token_hex(8)}@project-{reviewer.project_id}.invalid"
    return User.objects.create(email=address, is_active=False, password=make_password(None))


def _token() -> str:
    return "".join(secrets.choice(TOKEN_LETTERS) for _ in range(12))
