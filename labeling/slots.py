"""Taking, filling and giving back slots. Each step is one conditional UPDATE."""

from collections.abc import Iterable
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.models import User
from labeling import sheets, tallies
from labeling.models.labels import Sheet
from labeling.models.rounds import Assignment, Round, Slot
from labeling.models.rubrics import Rubric

LEASE = timedelta(minutes=30)


def open_slots(round_id: int, case_id: int) -> QuerySet[Slot]:
    # By id, from the case's few rows: SQLite would rather walk the round's whole line.
    of_case = Slot.objects.filter(round=round_id, case=case_id).values("pk")
    return Slot.objects.filter(pk__in=of_case, state=Slot.State.OPEN)


def _own(round_id: int, case_id: int, user: User) -> QuerySet[Slot]:
    return Slot.objects.filter(round=round_id, case=case_id, holder=user)


def is_free() -> Q:
    return Q(lease_until=None) | Q(lease_until__lte=timezone.now())


def claim(slot_id: int, user: User) -> bool:
    free = Slot.objects.filter(is_free(), pk=slot_id, state=Slot.State.OPEN)
    return bool(free.update(holder=user, lease_until=timezone.now() + LEASE))


def renew(round_id: int, case_id: int, user: User) -> bool:
    mine = open_slots(round_id, case_id).filter(holder=user)
    return bool(mine.update(lease_until=timezone.now() + LEASE))


def hold(round_id: int, case_id: int, user: User) -> bool:
    """Keep this person's slot on a case, or take another if one is free."""
    if renew(round_id, case_id, user):
        return True
    if _own(round_id, case_id, user).exists():  # filled already
        return False
    return any(claim(slot.pk, user) for slot in open_slots(round_id, case_id).filter(is_free()))


def release(slots: QuerySet[Slot]) -> None:
    slots.filter(state=Slot.State.OPEN).update(holder=None, lease_until=timezone.now())


def create(round: Round, new: Iterable[Slot]) -> None:
    tallies.add(round.project_id, {tallies.wanted(round.pk): len(Slot.objects.bulk_create(new))})


def cancel(round: Round, **which: int) -> None:
    waiting = round.slots.filter(state=Slot.State.OPEN, **which)
    count = waiting.update(state=Slot.State.CANCELLED, holder=None)
    tallies.add(round.project_id, {tallies.wanted(round.pk): -count})


def fill(round: Round, case_id: int, user: User) -> None:
    """Count a person's labels toward their case. With no slot left, the labels are extra.

    Late work takes even a slot that has passed to someone else, whose labels become the extra
    ones. Otherwise a case could wait forever on a holder who left, with all the labels it needs.
    """
    slots = open_slots(round.pk, case_id)
    if not slots.filter(holder=user).update(state=Slot.State.FILLED):
        slot = slots.filter(is_free()).first() or slots.first()
        if slot is None or _own(round.pk, case_id, user).exists():
            return
        Slot.objects.filter(pk=slot.pk).update(holder=user, state=Slot.State.FILLED)
    tallies.add(round.project_id, {tallies.filled(round.pk): 1})


def move(assignment: Assignment, state: Assignment.State) -> None:
    assignment.state, assignment.changed_at = state, timezone.now()
    assignment.save(update_fields=["state", "changed_at"])


def lock_case(assignment: Assignment, rubrics: Iterable[Rubric]) -> list[Sheet]:
    """Lock an assignment's sheets and then the assignment, and read its state afresh."""
    bases = [rubric.basis_id for rubric in rubrics]
    locked = sheets.lock(Sheet.objects.filter(case=assignment.case_id, rubric__in=bases))
    own = Assignment.objects.select_for_update(no_key=True).filter(pk=assignment.pk)
    assignment.state = own.values_list("state", flat=True).get()
    return locked
