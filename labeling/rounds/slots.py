"""Taking, filling and giving back slots. Each step is one conditional UPDATE."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import prepared
from accounts.models import User
from goldsmith_core import bulk
from labeling import tallies
from labeling.models.labels import CaseReview
from labeling.models.rounds import Assignment, Round, Slot
from labeling.review import case_reviews

LEASE = timedelta(minutes=30)


def open_slots(round_id: int, **cases: object) -> QuerySet[Slot]:
    # By id, from the cases' few rows: SQLite would rather walk the round's whole line.
    of_cases = Slot.objects.filter(round=round_id, **cases).values("pk")
    return Slot.objects.filter(pk__in=of_cases, state=Slot.State.OPEN)


def _own(round_id: int, case_id: int, user: User) -> QuerySet[Slot]:
    return Slot.objects.filter(round=round_id, case=case_id, holder=user)


def is_free(now: datetime | None = None) -> Q:
    return Q(lease_until=None) | Q(lease_until__lte=now or timezone.now())


def claim(slot_id: int, user: User) -> bool:
    now = timezone.now()
    return bool(_claim(slot_id, user.pk, now, now + LEASE))


@prepared.update
def _claim(slot_id: int, user_id: int, now: datetime, until: datetime) -> prepared.Change:
    free = Slot.objects.filter(is_free(now), pk=slot_id, state=Slot.State.OPEN)
    return free, {"holder": user_id, "lease_until": until}


@prepared.update
def _change_own(round_id: int, case_id: int, user_id: int, **values: object) -> prepared.Change:
    return open_slots(round_id, case=case_id).filter(holder=user_id), values


def renew(round_id: int, case_id: int, user: User) -> bool:
    return bool(_change_own(round_id, case_id, user.pk, lease_until=timezone.now() + LEASE))


def hold(round_id: int, case_id: int, user: User) -> bool:
    """Keep this person's slot on a case, or take another if one is free."""
    if renew(round_id, case_id, user):
        return True
    if _own(round_id, case_id, user).exists():  # filled already
        return False
    return any(
        claim(slot.pk, user) for slot in open_slots(round_id, case=case_id).filter(is_free())
    )


def release(assignment: Assignment) -> None:
    own = (assignment.round_id, assignment.case_id, assignment.user_id)
    _change_own(*own, holder=None, lease_until=timezone.now())


def create(round: Round, places: Sequence[tuple[int, int]]) -> None:
    """One slot for each pair of a case's id and its position."""
    bulk.insert(Slot, ("round", "case", "position"), ((round.pk, *place) for place in places))
    tallies.add(round.project_id, {tallies.wanted(round.pk): len(places)})


def cancel(round: Round, **which: int) -> None:
    waiting = round.slots.filter(state=Slot.State.OPEN, **which)
    count = waiting.update(state=Slot.State.CANCELLED, holder=None)
    tallies.add(round.project_id, {tallies.wanted(round.pk): -count})


def fill(round: Round, case_id: int, user: User) -> None:
    """Count a person's labels toward their case. With no slot left, the labels are extra.

    Late work takes even a slot that has passed to someone else, whose labels become the extra
    ones. Otherwise a case could wait forever on a holder who left, with all the labels it needs.
    """
    if not _change_own(round.pk, case_id, user.pk, state=Slot.State.FILLED.value):
        slots = open_slots(round.pk, case=case_id)
        slot = slots.filter(is_free()).first() or slots.first()
        if slot is None or _own(round.pk, case_id, user).exists():
            return
        Slot.objects.filter(pk=slot.pk).update(holder=user, state=Slot.State.FILLED)
    tallies.add(round.project_id, {tallies.filled(round.pk): 1})


def move(assignment: Assignment, state: Assignment.State) -> None:
    assignment.state, assignment.changed_at = state, timezone.now()
    _move(assignment.pk, state.value, assignment.changed_at)


@prepared.update
def _move(assignment_id: int, state: str, now: datetime) -> prepared.Change:
    return Assignment.objects.filter(pk=assignment_id), {"state": state, "changed_at": now}


def lock_case(assignment: Assignment) -> list[CaseReview]:
    """Lock an assignment's case reviews and then the assignment, and read its state afresh."""
    locked = case_reviews.lock_cases([assignment.case_id], assignment.round.version_ids)
    [assignment.state] = _locked_state(assignment.pk)
    return locked


@prepared.select
def _locked_state(assignment_id: int) -> QuerySet[Assignment, str]:
    own = Assignment.objects.select_for_update(no_key=True).filter(pk=assignment_id)
    return own.values_list("state", flat=True)
