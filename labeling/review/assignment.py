"""Which case a reviewer gets next.

A round's cases have one random order, and each reviewer has a bookmark in it. Cases that others
have started therefore come first, and "next" reads a few index entries however large the round is.
Slots that were given back, or whose lease ran out, are served before all others.
"""

import random
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from django.db import transaction
from django.db.models import BooleanField, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts.models import Member
from goldsmith_core.chunks import chunks
from labeling.models.cases import Case
from labeling.models.labels import CaseReview, Label
from labeling.models.rounds import Assignment, Bookmark, Round, Slot
from labeling.review.exposure import disclosed
from labeling.review.leases import is_free, is_put_off, lease_end
from labeling.rounds import capacity, slots
from labeling.rounds.overlap import works_alone

State = Assignment.State
# The order of the index on slots. With `position` alone, PostgreSQL would sort the whole round.
IN_ORDER = ("lease_until", "position")


def open_rounds(project_id: int) -> list[Round]:
    """Open rounds in the order of work: requests for one more label first, then the oldest.

    Of several, the finished ones are left out, so that they cost "next" no search each.
    """
    rounds = Round.objects.filter(project=project_id, state=Round.State.OPEN)
    if len(rounds) > 1:
        waiting = Slot.objects.filter(round=OuterRef("pk"), state=Slot.State.OPEN)
        rounds = rounds.filter(_exists(waiting, *IN_ORDER))
    return sorted(rounds, key=lambda r: (r.chosen != Round.Chosen.TIE_BREAK, r.number))


@transaction.atomic
def next_assignment(member: Member) -> Assignment | None:
    """The case that the reviewer holds, or else a new one, or else one that they deferred."""
    # The lock makes two tabs of one person get the same case.
    if not Member.objects.select_for_update(no_key=True).filter(pk=member.pk, active=True).exists():
        return None
    rounds = open_rounds(member.project_id)
    return _held(member, rounds) or _new(member, rounds) or _deferred(member, rounds)


def has_room() -> Q:
    """A filter for assignments whose case still has an open slot."""
    slots_of = Slot.objects.filter(round=OuterRef("round"), case=OuterRef("case"))
    return _exists(slots_of.filter(state=Slot.State.OPEN), "case")


def _own(member: Member, rounds: list[Round], *conditions: Q) -> Iterator[Assignment]:
    by_id = {round.pk: round for round in rounds}
    own = Assignment.objects.select_for_update(no_key=True).filter(*conditions, user=member.user_id)
    for assignment in sorted(own, key=lambda each: (each.changed_at, each.pk)):
        if assignment.round_id in by_id:
            assignment.round = by_id[assignment.round_id]
            yield assignment


def _held(member: Member, rounds: list[Round]) -> Assignment | None:
    for assignment in _own(member, rounds, Q(state=State.HELD)):
        if slots.hold(assignment, member.user):
            return assignment
        slots.set_assignment_state(assignment, State.DEFERRED)  # until a slot is free again
    return None


def _deferred(member: Member, rounds: list[Round]) -> Assignment | None:
    for assignment in _own(member, rounds, is_put_off(), has_room()):
        if slots.hold(assignment, member.user):
            slots.set_assignment_state(assignment, State.HELD)
            return assignment
    return None


def _new(member: Member, rounds: list[Round]) -> Assignment | None:
    for search in (_candidates_ahead, _exposed_candidates, _candidates_behind):
        for round in rounds:
            for slot in search(member, round):
                if given := _give(member, round, slot):
                    return given
    return None


def _give(member: Member, round: Round, slot: Slot) -> Assignment | None:
    if not slots.claim(slot.pk, member.user):
        return None
    given = Assignment(round=round, case=slot.case, user=member.user)
    given.newest_shown = max(rubric.pk for rubric in round.versions)
    if slot.second:
        authors = capacity.authors_of([slot.case_id], round.version_ids)
        given.second_reading = member.reviewer_name in authors[slot.case_id]
    given.save()
    return given


def assignments_for_a_sheet(
    member: Member, round: Round, fits: Callable[[Case], bool]
) -> Iterator[Assignment]:
    """Holds one case after another: first those that the person put off, and then new ones."""
    tried = set()
    for assignment in _own(member, [round], is_put_off(), has_room()):
        if fits(assignment.case) and slots.hold(assignment, member.user):
            tried.add(assignment.case_id)
            yield assignment
    blind = _blind_slots(member, round).filter(is_free()).order_by("position", "pk")
    for slot in chain(blind.iterator(200), _exposed_candidates(member, round)):
        is_new = slot.case_id not in tried and fits(slot.case)
        if is_new and (given := _give(member, round, slot)):
            tried.add(slot.case_id)
            yield given


def possible_slots(member: Member, round: Round) -> QuerySet[Slot]:
    """Open slots on cases that this person may label, and has not been given for that label."""
    given = Assignment.objects.filter(case=OuterRef("case"), round=round.pk, user=member.user_id)
    allowed = ~_exists(given, "case") & (Q() if round.again else ~_has_labelled(member, round))
    if round.overlap is not None:
        own = Q(works_alone(member, round), _has_labelled(member, round), second=True)
        allowed |= own & ~_exists(given.filter(second_reading=True), "case")
    return Slot.objects.filter(allowed, round=round.pk, state=Slot.State.OPEN)


def possible_cases(member: Member, round: Round, most: int) -> set[int]:
    """Cases that the person may still get. Each of the three searches stops at `most` slots."""
    cases = _blind_slots(member, round).values_list("case", flat=True)
    return {
        *cases.filter(_is_ahead(member, round))[:most],
        *cases.filter(lease_until__lte=lease_end())[:most],  # not those on a sheet
        *(slot.case_id for slot in islice(_exposed_candidates(member, round), most)),
    }


def _exists(rows: QuerySet[Any], *index: str) -> Q:
    """Like `Exists`, but PostgreSQL always answers it from the index, one outer row at a time.

    With outdated statistics it may answer a plain EXISTS by reading a whole table. It never does
    so for an ordered subquery. The result is a boolean because the planner assumes that IS NULL
    matches few rows, and would then plan to read the whole round.
    """
    first = Subquery(rows.order_by(*index).values(found=Value(True))[:1])
    return Q(Coalesce(first, False, output_field=BooleanField()))


def _has_labelled(member: Member, round: Round) -> Q:
    own = CaseReview.objects.filter(
        case=OuterRef("case"), labels__reviewer__name=member.reviewer_name
    )
    return Q(*(_exists(own.filter(rubric=version), "case") for version in round.version_ids))


def _is_exposed(member: Member, round: Round) -> Q:
    seen = Case.objects.filter(
        digest=OuterRef("case__digest"),
        exposures__rubric__in=round.version_ids,
        exposures__user=member.user_id,
    )
    return _exists(seen, "digest") | (_has_labelled(member, round) if round.again else Q())


def _is_ahead(member: Member, round: Round) -> Q:
    bookmark = Bookmark.objects.filter(round=round.pk, user=member.user_id)
    return Q(
        lease_until=None, position__gte=max(bookmark.values_list("position", flat=True), default=0)
    )


def _blind_slots(member: Member, round: Round) -> QuerySet[Slot]:
    return possible_slots(member, round).filter(~_is_exposed(member, round)).order_by(*IN_ORDER)


def _locked_first(slots: QuerySet[Slot]) -> Slot | None:
    """Locks the first of these slots, skipping any that a colleague is claiming now."""
    unlocked = slots.select_for_update(no_key=True, skip_locked=True, of=["self"])
    return next(iter(unlocked.order_by(*IN_ORDER)[:1]), None)


def _one_by_one(member: Member, round: Round, condition: Q) -> Iterator[Slot]:
    """The slots that meet the condition and that the person can label blind."""
    while slot := _locked_first(_blind_slots(member, round).filter(condition)):
        yield slot


def _quickly_one_by_one(member: Member, round: Round, condition: Q) -> Iterator[Slot]:
    """The same slots, where the very first nearly always suits the person.

    Plain queries find that out in half the time that Django needs to build the full search.
    """
    waiting = Slot.objects.filter(condition, round=round.pk, state=Slot.State.OPEN)
    if slot := _locked_first(waiting.select_related("case")):
        if _is_new_to(member, round, slot.case):
            yield slot
        yield from _one_by_one(member, round, condition)


def _is_new_to(member: Member, round: Round, case: Case) -> bool:
    """Whether the person has not been given the case, labelled it or seen an answer on it."""
    user, labels = member.user, Label.objects.filter(review__case=case.pk)
    given = Assignment.objects.filter(case=case.pk).values_list("round", "user")
    authors = labels.values_list("review__rubric", "reviewer__name")
    exposed = disclosed(case.digest).exposed
    return (round.pk, user.pk) not in given and not any(
        (version, member.reviewer_name) in authors or (version, user.pk) in exposed
        for version in round.version_ids
    )


def _candidates_ahead(member: Member, round: Round) -> Iterator[Slot]:
    expired = Q(lease_until__lte=timezone.now())
    waiting = Slot.objects.filter(expired, round=round.pk, state=Slot.State.OPEN)
    # Not `exists`, for which PostgreSQL would read every slot of a round that is mostly filled.
    if waiting.order_by(*IN_ORDER).values_list("pk")[:1]:
        yield from _one_by_one(member, round, expired)
    ahead = _is_ahead(member, round)
    # Otherwise someone who starts after a colleague would get nothing but second labels at first.
    if round.overlap is not None and random.getrandbits(1):
        yield from _quickly_one_by_one(member, round, ahead & Q(second=False))
    for slot in _quickly_one_by_one(member, round, ahead):
        # Start next time after this case. But with an overlap, another can share its position.
        _move_bookmark(member, round, slot.position + (round.overlap is None))
        yield slot
    # Nothing ahead suits this person, so their next search can start after the end.
    if last := round.slots.filter(ahead, state=Slot.State.OPEN).order_by(*IN_ORDER).last():
        _move_bookmark(member, round, last.position + 1)


def _move_bookmark(member: Member, round: Round, position: int) -> None:
    if not Bookmark.objects.filter(round=round.pk, user=member.user_id).update(position=position):
        Bookmark.objects.create(round=round, user=member.user, position=position)


def _candidates_behind(member: Member, round: Round) -> Iterator[Slot]:
    """Slots that were added later, or were locked by a colleague when the bookmark passed them."""
    return _one_by_one(member, round, Q(lease_until=None))


def _exposed_candidates(member: Member, round: Round) -> Iterator[Slot]:
    """Slots on cases whose answer this person has seen, if too few colleagues can label blind."""
    if round.chosen == Round.Chosen.SECOND_OPINION:  # a second opinion must be blind
        return
    exposed = possible_slots(member, round).filter(is_free(), _is_exposed(member, round))
    for chunk in chunks(exposed.order_by(*IN_ORDER).iterator(200), 200):
        short = capacity.short_of_blind_reviewers(round, {slot.case_id for slot in chunk})
        yield from (slot for slot in chunk if slot.case_id in short)
