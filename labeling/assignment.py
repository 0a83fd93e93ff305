"""Which case a reviewer gets next.

Everyone walks a round in the same random order, each from their own bookmark. The cases that
others have started therefore come first, and "next" reads a few index entries however large
the round is. Slots that were given back or ran out form a short second line, served first.
"""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.models import Member, Project
from labeling import slots, staffing
from labeling.models.labels import Exposure, Label
from labeling.models.rounds import Assignment, Bookmark, Round, Slot
from labeling.sheets import chunks

State = Assignment.State


def open_rounds(project: Project) -> list[Round]:
    """Those with work left. The oldest come first, except that a request for one more label does
    not wait for a long round."""
    unfinished = Exists(Slot.objects.filter(round=OuterRef("pk"), state=Slot.State.OPEN))
    rounds = project.rounds.filter(unfinished, state=Round.State.OPEN).defer("selections")
    rounds = rounds.prefetch_related("rubrics")
    return sorted(rounds, key=lambda r: (r.chosen != Round.Chosen.TIE_BREAK, r.number))


@transaction.atomic
def next_assignment(member: Member) -> Assignment | None:
    """The case that the reviewer holds, or else a new one, or else one that they deferred."""
    # One "next" at a time for one person, so that two tabs get the same case.
    if not Member.objects.select_for_update(no_key=True).filter(pk=member.pk, active=True):
        return None
    rounds = open_rounds(member.project)
    return _held(member, rounds) or _new(member, rounds) or _deferred(member, rounds)


def _own(member: Member, rounds: list[Round], state: str) -> Iterator[Assignment]:
    own = Assignment.objects.filter(user=member.user, state=state).order_by("changed_at", "id")
    ids = {round.pk for round in rounds}
    return (a for a in own.select_for_update(no_key=True) if a.round_id in ids)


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
    for search in (_candidates_ahead, _candidates_behind, _exposed_candidates):
        for round in rounds:
            for slot in search(member, round):
                if slots.claim(slot.pk, member.user):
                    return Assignment.objects.create(
                        round=round, case_id=slot.case_id, user=member.user
                    )
    return None


def unmet_slots(member: Member, round: Round) -> QuerySet[Slot]:
    """Open slots on cases that this person has not been given and may label."""
    given = Assignment.objects.filter(case=OuterRef("case"), round=round, user=member.user)
    unmet = Slot.objects.filter(~Exists(given), round=round, state=Slot.State.OPEN)
    return unmet if round.again else unmet.exclude(_has_labelled(member, round))


def _has_labelled(member: Member, round: Round) -> Q:
    own = Label.objects.filter(sheet__case=OuterRef("case"), reviewer__name=member.user.email)
    return Q(*(Exists(own.filter(sheet__rubric=r.basis_id)) for r in round.rubrics.all()))


def _is_exposed(member: Member, round: Round) -> Q:
    bases = [rubric.basis_id for rubric in round.rubrics.all()]
    seen = Exposure.objects.filter(case=OuterRef("case"), rubric__in=bases, user=member.user)
    return Q(Exists(seen)) | _has_labelled(member, round) if round.again else Q(Exists(seen))


def _blind_line(member: Member, round: Round) -> QuerySet[Slot]:
    line = unmet_slots(member, round).exclude(_is_exposed(member, round))
    return line.order_by("lease_until", "position")


def _candidates_ahead(member: Member, round: Round) -> Iterator[Slot]:
    line = _blind_line(member, round)
    yield from _heads(line.filter(lease_until__lte=timezone.now()))
    bookmark, _ = Bookmark.objects.get_or_create(round=round, user=member.user)
    for slot in _heads(line.filter(lease_until=None, position__gt=bookmark.position)):
        Bookmark.objects.filter(pk=bookmark.pk).update(position=slot.position)
        yield slot


def _candidates_behind(member: Member, round: Round) -> Iterator[Slot]:
    """Slots that were added, or locked by someone else, as the bookmark passed them."""
    return _heads(_blind_line(member, round).filter(lease_until=None))


def _heads(line: QuerySet[Slot]) -> Iterator[Slot]:
    """The first slot in line that nobody else is claiming right now, again and again."""
    while slot := line.select_for_update(no_key=True, skip_locked=True).first():
        yield slot


def _exposed_candidates(member: Member, round: Round) -> Iterator[Slot]:
    """Cases whose answer this person has seen, where too few colleagues have not."""
    line = unmet_slots(member, round).filter(slots.is_free(), _is_exposed(member, round))
    for chunk in chunks(line.order_by("position").iterator(), 200):
        short = staffing.short_of_blind_reviewers(round, {slot.case_id for slot in chunk})
        yield from (slot for slot in chunk if slot.case_id in short)
