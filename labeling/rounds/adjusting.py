"""What a lead can do to a round that is under way."""

from collections import Counter

from django.db import transaction
from django.db.models import Exists, Min, OuterRef
from django.utils import timezone

from accounts import audit
from accounts.members import team
from accounts.models import User
from goldsmith_core.bulk import check_size
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling import tallies
from labeling.models.cases import erased_cases, removed_cases
from labeling.models.labels import CaseReview
from labeling.models.rounds import Assignment, Round, Slot
from labeling.review import case_reviews
from labeling.rounds import slots
from labeling.rounds.capacity import authors_of, available, refuse_if_stuck
from labeling.rounds.new_cases import add_slots
from labeling.rounds.opening import (
    check_round,
    last_position,
    lock_unclosed,
    move_into,
    new_round,
)

VERBS: dict[str, str] = {
    Round.State.OPEN: "resumed",
    Round.State.PAUSED: "paused",
    Round.State.CLOSED: "closed",
}


def change_round(
    round: Round,
    actor: User | None,
    *,
    state: str | None = None,
    reviewers: int | None = None,
    offer_again: bool = False,
) -> None:
    """Make up to three changes, all or none: only the first can be refused on its own."""
    if reviewers is not None:
        raise_reviewers(round, reviewers, actor)
    if offer_again:
        offer_handed_back(round, actor)
    if state:
        set_state(round, state, actor)


@transaction.atomic
def set_state(round: Round, state: str, actor: User | None) -> None:
    """Pause, resume or close."""
    lock_unclosed(round)
    round.state = state
    round.save(update_fields=["state"])
    audit.record(round.project, actor, f"{VERBS[state]} a round", f"round {round.number}")
    if state == Round.State.CLOSED:
        _stop_waiting(round)


def _stop_waiting(round: Round) -> None:
    """Cases with enough labels become complete. Other labels stay hidden until a later round."""
    waiting = round.reviews.filter(waiting=True).select_for_update(no_key=True).order_by("id")
    locked = list(waiting.values_list("pk", flat=True))
    slots.cancel(round)
    for chunk in chunks(locked):
        case_reviews.refresh(CaseReview.objects.filter(pk__in=chunk))


@transaction.atomic
def raise_reviewers(
    round: Round, reviewers: int, actor: User | None, *, before_they_join: bool = False
) -> None:
    """Ask for more labels on each case that no lead has ruled on."""
    check_round(round.versions, reviewers)
    lock_unclosed(round)
    if reviewers <= round.reviewers:
        raise Refused(
            f"Round {round.number} has {counted(round.reviewers, 'reviewer')} a case, which "
            "can only go up. To finish with fewer, close it."
        )
    positions = dict(round.slots.values_list("case").annotate(Min("position")))
    more = len(positions) * (reviewers - round.reviewers) * len(round.version_ids)
    check_size(more, "further labels in one round", "Ask for fewer reviewers")
    gone = erased_cases(round.project_id) | removed_cases(round.project_id)
    erased = set(gone.values_list("pk", flat=True))
    # With enough people, a case that one of them handed back need not stop the others.
    is_enough = team(round.project).count() >= reviewers
    may_be_stuck: set[int] = set()
    for chunk in chunks(sorted(positions)):
        read = case_reviews.lock_or_make(round.project_id, chunk, round.version_ids)
        may_be_stuck.update(r.case_id for r in read if is_enough and not r.complete)
        # Under any one rubric, a lead may have ruled, or a later round taken the case over.
        left = {r.case_id for r in read if r.current_ruling or r.round_id != round.pk}
        have = _labels_had_or_awaited(round, chunk)
        short = {case for case in set(chunk) - left - erased if have[case] < reviewers}
        new = [(c, positions[c], False) for c in sorted(short) for _ in range(reviewers - have[c])]
        add_slots(round, new)
        case_reviews.store_each(
            (r, case_reviews.incomplete(r, r.revision, waiting=True)._asdict())
            for r in read
            if r.case_id in short
        )
    if round.overlap is not None:
        _end_overlap(round)
    round.bookmarks.all().delete()
    round.reviewers, round.overlap = reviewers, None
    round.save(update_fields=["reviewers", "overlap", "had_overlap"])
    if not before_they_join:
        refuse_if_stuck(round, besides=may_be_stuck)
    audit.record(round.project, actor, "raised N", f"round {round.number}: {reviewers} a case")


def _end_overlap(round: Round) -> None:
    """From now on every case needs a second label, and from a second person."""
    # Cases with a label join agreement later: see `labeling.review.answers`.
    round.reviews.filter(in_agreement=False, revision=0).update(in_agreement=True)
    round.had_overlap = True
    round.reviews.filter(waiting=True).update(one_is_enough=False)
    seconds = round.slots.filter(second=True)
    # Without an overlap, "next" counts on each position holding one case.
    places = Slot.objects.filter(round=round, case=OuterRef("case")).values("position")
    seconds.update(position=places.order_by("position")[:1])
    awaited = seconds.filter(state=Slot.State.OPEN)
    own = round.assignments.filter(second_reading=True, case=OuterRef("case"))
    awaited.filter(Exists(own.filter(user=OuterRef("holder")))).update(
        holder=None, lease_until=timezone.now()
    )
    awaited.update(second=False)


def _labels_had_or_awaited(round: Round, case_ids: list[int]) -> Counter[int]:
    have = Counter(slots.open_slots(round.pk, case__in=case_ids).values_list("case", flat=True))
    if round.again:
        done = round.assignments.filter(case__in=case_ids, state=Assignment.State.DONE)
        return have + Counter(done.values_list("case", flat=True))
    authors = authors_of(case_ids, round.version_ids)
    return have + Counter({case_id: len(names) for case_id, names in authors.items()})


@transaction.atomic
def offer_handed_back(round: Round, actor: User | None) -> None:
    """Put handed-back cases at the end of the queues of those who handed them back."""
    lock_unclosed(round)
    count = round.assignments.filter(state=Assignment.State.HANDED_BACK).update(
        state=Assignment.State.DEFERRED, changed_at=timezone.now()
    )
    audit.record(round.project, actor, "offered cases again", f"{count} in round {round.number}")


def add_slot(review: CaseReview) -> None:
    """Ask for one more blind label on a complete case. The caller has locked the project."""
    if review.case.erased_at:
        raise Refused("This case is erased, so nobody can read it. Rule on it, or exclude it.")
    round = _round_for_one_more(review)
    locked = case_reviews.lock_for_case(review.case_id, round.version_ids)
    authors = authors_of([review.case_id], [review.rubric_id])[review.case_id]
    if not available(round, [review.case_id], blind=True)[review.case_id] - authors:
        raise Refused(
            "Nobody on the team can still label this case blind. Invite another reviewer, or rule "
            "on it."
        )
    earlier = Slot.objects.filter(round=round, case=review.case_id).first()
    position = earlier.position if earlier else last_position(round) + 1
    # A slot whose lease has run out is served first, so this one gets such a lease.
    round.slots.create(case_id=review.case_id, position=position, lease_until=timezone.now())
    tallies.add(round.project_id, {tallies.wanted(round.pk): 1})
    move_into(round, locked)


def _round_for_one_more(review: CaseReview) -> Round:
    """Prefers the case's own round, so that reviewers cannot tell it from the other cases."""
    own = review.round
    if own and own.state != Round.State.CLOSED:
        here = CaseReview.objects.filter(case=review.case_id, round=own)
        if here.count() == own.rubrics.count():
            return own
    wording = review.rubric.latest_wording()
    requests = review.project.rounds.filter(
        chosen=Round.Chosen.TIE_BREAK, state=Round.State.OPEN, rubrics=wording
    )
    return requests.first() or new_round(review.project, [wording], 2, Round.Chosen.TIE_BREAK)


def withdraw_case(round: Round, case_id: int) -> None:
    """Stop asking for labels on a case, under all of a round's rubrics."""
    locked = case_reviews.lock(CaseReview.objects.filter(case=case_id, round=round))
    slots.cancel(round, case=case_id)
    case_reviews.refresh(locked)
