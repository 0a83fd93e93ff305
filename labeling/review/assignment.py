"""Which case a reviewer gets next.

Everyone walks a round in the same random order, each from their own bookmark. The cases that
others have started therefore come first, and "next" reads a few index entries however large
the round is. Slots that were given back or ran out form a short second line, served first.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts import prepared
from accounts.models import Member, Project, User
from goldsmith_core.chunks import chunks
from labeling.models.labels import CaseReview, Exposure, Label
from labeling.models.rounds import Assignment, Bookmark, Round, Slot
from labeling.review.exposure import same_content
from labeling.rounds import capacity, slots

State = Assignment.State
# As the index has them. By position alone, PostgreSQL would sort the whole round.
IN_LINE = ("lease_until", "position")


def open_rounds(project: Project) -> list[Round]:
    """Those with work left. The oldest come first, except that a request for one more label does
    not wait for a long round."""
    rounds = _unfinished(project.pk)
    return sorted(rounds, key=lambda r: (r.chosen != Round.Chosen.TIE_BREAK, r.number))


@prepared.select
def _unfinished(project_id: int) -> QuerySet[Round]:
    # As a first row in index order: for EXISTS, PostgreSQL would read the table until it met one.
    waiting = Slot.objects.filter(round=OuterRef("pk"), state=Slot.State.OPEN)
    first = waiting.order_by("-lease_until", "-position").values("position")[:1]
    lapse = waiting.filter(lease_until__isnull=False).order_by(*IN_LINE).values("lease_until")[:1]
    rounds = Round.objects.filter(project=project_id, state=Round.State.OPEN).defer("selections")
    rounds = rounds.alias(first=Subquery(first)).filter(first__isnull=False)
    return rounds.annotate(first_lapse=Subquery(lapse))  # type: ignore[no-redef]


@transaction.atomic
def next_assignment(member: Member) -> Assignment | None:
    """The case that the reviewer holds, or else a new one, or else one that they deferred."""
    # One "next" at a time for one person, so that two tabs get the same case.
    if not _lock_member(member.pk):
        return None
    rounds = open_rounds(member.project)
    return _held(member, rounds) or _new(member, rounds) or _deferred(member, rounds)


@prepared.select
def _lock_member(member_id: int) -> QuerySet[Member, int]:
    member = Member.objects.select_for_update(no_key=True).filter(pk=member_id, active=True)
    return member.values_list("pk", flat=True)


@prepared.select
def _assignments(user_id: int, state: str, with_room: bool) -> QuerySet[Assignment]:
    own = Assignment.objects.filter(user=user_id, state=state).order_by("changed_at", "id")
    return (own.filter(has_room()) if with_room else own).select_for_update(no_key=True)


def has_room() -> Q:
    """For assignments: colleagues have not finished the case."""
    slots_of = Slot.objects.filter(round=OuterRef("round"), case=OuterRef("case"))
    return _probe(slots_of.filter(state=Slot.State.OPEN))


def _own(member: Member, rounds: list[Round], state: State) -> Iterator[Assignment]:
    by_id = {round.pk: round for round in rounds}
    for assignment in _assignments(member.user_id, state.value, state == State.DEFERRED):
        if assignment.round_id in by_id:
            assignment.round = by_id[assignment.round_id]
            yield assignment


def _held(member: Member, rounds: list[Round]) -> Assignment | None:
    for assignment in _own(member, rounds, State.HELD):
        if slots.hold(assignment.round_id, assignment.case_id, member.user):
            return assignment
        slots.move(assignment, State.DEFERRED)  # it comes back if a slot does
    return None


def _deferred(member: Member, rounds: list[Round]) -> Assignment | None:
    for assignment in _own(member, rounds, State.DEFERRED):
        if slots.hold(assignment.round_id, assignment.case_id, member.user):
            slots.move(assignment, State.HELD)
            return assignment
    return None


def _new(member: Member, rounds: list[Round]) -> Assignment | None:
    for search in (_candidates_ahead, _exposed_candidates, _candidates_behind):
        for round in rounds:
            for slot in search(member, round):
                if slots.claim(slot.pk, member.user):
                    given = Assignment(round=round, case_id=slot.case_id, user=member.user)
                    return prepared.insert(given)
    return None


def _asking(member: Member, round: Round) -> tuple[int, int, list[int], bool]:
    return member.user_id, round.pk, round.version_ids, round.again


def unmet_slots(member: Member, round: Round) -> QuerySet[Slot]:
    """Open slots on cases that this person has not been given and may label."""
    return _unmet(*_asking(member, round))


def unmet_cases(member: Member, round: Round, most: int) -> set[int]:
    """Cases that the person may yet get: from up to `most` slots ahead, begun, and exposed."""
    blind = unmet_slots(member, round).filter(~_is_exposed(*_asking(member, round)))
    cases = blind.order_by(*IN_LINE).values_list("case", flat=True)
    return {
        *cases.filter(_is_ahead(member.user_id, round.pk))[:most],
        *cases.filter(lease_until__isnull=False)[:most],
        *(slot.case_id for slot in islice(_exposed_candidates(member, round), most)),
    }


def _unmet(user_id: int, round_id: int, version_ids: list[int], again: bool) -> QuerySet[Slot]:
    given = Assignment.objects.filter(case=OuterRef("case"), round=round_id, user=user_id)
    unmet = Slot.objects.filter(~_probe(given), round=round_id, state=Slot.State.OPEN)
    return unmet if again else unmet.filter(~_has_labelled(user_id, version_ids))


def _probe(rows: QuerySet[Any]) -> Q:
    """EXISTS, looked up afresh for each slot. With stale statistics PostgreSQL would read all of a
    person's rows for every "next" instead; it never does that for a subquery that is ordered.
    It takes IS NULL for rare, and would plan to read the whole round, so this is a boolean."""
    first = rows.order_by("case").values(found=Value(True))[:1]
    return Q(Coalesce(Subquery(first), False))


def _has_labelled(user_id: int, version_ids: list[int]) -> Q:
    email = User.objects.filter(pk=user_id).values("email")[:1]
    own = Label.objects.filter(review=OuterRef("pk"), reviewer__name=email)
    theirs = CaseReview.objects.filter(Exists(own), case=OuterRef("case"))
    return Q(*(_probe(theirs.filter(rubric=version_id)) for version_id in version_ids))


def _is_exposed(user_id: int, round_id: int, version_ids: list[int], again: bool) -> Q:
    copies = same_content(OuterRef("case"))
    seen = _probe(Exposure.objects.filter(case__in=copies, rubric__in=version_ids, user=user_id))
    return seen | _has_labelled(user_id, version_ids) if again else seen


def _is_ahead(user_id: int, round_id: int) -> Q:
    bookmark = Bookmark.objects.filter(round=round_id, user=user_id).values("position")
    return Q(lease_until=None, position__gt=Coalesce(Subquery(bookmark), 0))


@prepared.select
def _head(*asking: Any, ahead: bool = False, **where: Any) -> QuerySet[Slot]:
    """The first slot in line that the person can label blind and nobody is claiming right now."""
    line = _unmet(*asking).filter(~_is_exposed(*asking), **where)
    line = line.filter(_is_ahead(*asking[:2])) if ahead else line
    line = line.select_for_update(no_key=True, skip_locked=True)
    return line.order_by(*IN_LINE).only("case", "position")[:1]


def _heads(member: Member, round: Round, **where: Any) -> Iterator[Slot]:
    while head := _head(*_asking(member, round), **where):
        yield head[0]


@prepared.update
def _move_bookmark(round_id: int, user_id: int, position: int) -> prepared.Change:
    return Bookmark.objects.filter(round=round_id, user=user_id), {"position": position}


def _candidates_ahead(member: Member, round: Round) -> Iterator[Slot]:
    now = timezone.now()
    if round.first_lapse and round.first_lapse <= now:
        yield from _heads(member, round, lease_until__lte=now)
    for slot in _heads(member, round, ahead=True):
        _mark(member, round, slot.position)
        yield slot
    # Nothing ahead suits them. The next search need not find that out again.
    ahead = round.slots.filter(_is_ahead(member.user_id, round.pk), state=Slot.State.OPEN)
    if last := ahead.order_by(*IN_LINE).last():
        _mark(member, round, last.position)


def _mark(member: Member, round: Round, position: int) -> None:
    if not _move_bookmark(round.pk, member.user_id, position):
        Bookmark.objects.create(round=round, user=member.user, position=position)


def _candidates_behind(member: Member, round: Round) -> Iterator[Slot]:
    """Slots that were added, or locked by someone else, as the bookmark passed them."""
    return _heads(member, round, lease_until__isnull=True)


def _exposed_candidates(member: Member, round: Round) -> Iterator[Slot]:
    """Cases whose answer this person has seen, where too few colleagues have not."""
    line = unmet_slots(member, round).filter(slots.is_free(), _is_exposed(*_asking(member, round)))
    for chunk in chunks(line.order_by(*IN_LINE).iterator(200), 200):
        short = capacity.short_of_blind_reviewers(round, {slot.case_id for slot in chunk})
        yield from (slot for slot in chunk if slot.case_id in short)
