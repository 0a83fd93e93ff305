"""Taking, filling and giving back slots. Each step is one conditional UPDATE."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.models import User
from labeling import tallies
from labeling.models.rounds import Assignment, Round, Slot
from labeling.review import case_reviews
from labeling.review.leases import is_free, lease_end


def open_slots(round_id: int, **cases: object) -> QuerySet[Slot]:
    # With `state=OPEN`, SQLite would use the index by state and read all of the round's open slots.
    ended = [Slot.State.FILLED, Slot.State.CANCELLED]
    return Slot.objects.filter(~Q(state__in=ended), round=round_id, **cases)


def _has_filled(round_id: int, case_id: int, user: User, second_reading: bool) -> bool:
    own = Slot.objects.filter(round=round_id, case=case_id, holder=user)
    return (own.filter(second=True) if second_reading else own).exists()


def claim(slot_id: int, user: User) -> bool:
    free = Slot.objects.filter(is_free(), pk=slot_id, state=Slot.State.OPEN)
    return bool(free.update(holder=user, lease_until=lease_end()))


def _change_own(round_id: int, case_id: int, user_id: int, **values: object) -> int:
    return open_slots(round_id, case=case_id, holder=user_id).update(**values)


def renew(round_id: int, case_id: int, user: User) -> bool:
    return bool(_change_own(round_id, case_id, user.pk, lease_until=lease_end()))


def hold(assignment: Assignment, user: User) -> bool:
    """Keep this person's slot on a case, or take another if one is free."""
    round_id, case_id = assignment.round_id, assignment.case_id
    if renew(round_id, case_id, user):
        return True
    if _has_filled(round_id, case_id, user, assignment.second_reading):
        return False
    free = _fitting(round_id, case_id, assignment.second_reading).filter(is_free())
    return any(claim(slot.pk, user) for slot in free)


def _fitting(round_id: int, case_id: int, second_reading: bool) -> QuerySet[Slot]:
    slots = open_slots(round_id, case=case_id)
    return slots.filter(second=True) if second_reading else slots


def release(assignment: Assignment) -> None:
    own = (assignment.round_id, assignment.case_id, assignment.user_id)
    _change_own(*own, holder=None, lease_until=timezone.now())


def cancel(round: Round, **which: int) -> None:
    waiting = round.slots.filter(state=Slot.State.OPEN, **which)
    count = waiting.update(state=Slot.State.CANCELLED, holder=None)
    moved = {tallies.wanted(round.pk): -count, tallies.cancelled(round.pk): count}
    tallies.add(round.project_id, moved)


def fill(round: Round, case_id: int, user: User, *, second_reading: bool = False) -> dict[str, int]:
    """Mark a person's slot on a case as filled, and return the change to add to the totals.

    A label that comes after its lease takes any open slot, even one that a colleague now holds.
    Otherwise a case with all its labels could wait forever for a colleague who has left. If no
    slot is left, the label counts as extra.
    """
    if not _change_own(round.pk, case_id, user.pk, state=Slot.State.FILLED.value):
        slots = _fitting(round.pk, case_id, second_reading)
        slot = slots.filter(is_free()).first() or slots.first()
        if slot is None or _has_filled(round.pk, case_id, user, second_reading):
            return {}
        Slot.objects.filter(pk=slot.pk).update(holder=user, state=Slot.State.FILLED)
    return {tallies.filled(round.pk): 1}


def set_assignment_state(assignment: Assignment, state: Assignment.State) -> None:
    assignment.state, assignment.changed_at = state, timezone.now()
    assignment.save(update_fields=["state", "changed_at"])


def finish(assignment: Assignment) -> bool:
    """Mark the assignment as done, and say whether this call was the first to do so."""
    done, now = Assignment.State.DONE, timezone.now()
    unfinished = Assignment.objects.filter(pk=assignment.pk).exclude(state=done)
    if is_first := bool(unfinished.update(state=done, changed_at=now)):
        assignment.changed_at = now
    assignment.state = done
    return is_first


def lock_case(assignment: Assignment) -> None:
    """Lock the reviews of an assignment's case, then the assignment, and read its state again."""
    case_reviews.lock_for_case(assignment.case_id, assignment.round.version_ids)
    own = Assignment.objects.select_for_update(no_key=True).filter(pk=assignment.pk)
    [assignment.state] = own.values_list("state", flat=True)
