"""What a lead can do to a round that is under way."""

from collections import Counter
from collections.abc import Callable

from django.db import transaction
from django.db.models import Exists, Min, OuterRef
from django.utils import timezone

from accounts import audit
from accounts.members import team
from accounts.models import User
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling import tallies
from labeling.models.cases import erased_cases
from labeling.models.labels import CaseReview
from labeling.models.rounds import Assignment, Round, Slot
from labeling.review import case_reviews
from labeling.review.staged_reviews import StagedReviews
from labeling.rounds import slots
from labeling.rounds.capacity import authors_of, available, refuse_if_stuck
from labeling.rounds.opening import (
    check_round,
    last_position,
    lock_unclosed,
    move_into,
    new_round,
    refuse_closed,
)
from labeling.rounds.staged_cases import StagedRoundCases
from labeling.staging import Staging, in_two_steps

VERBS: dict[str, str] = {
    Round.State.OPEN: "resumed",
    Round.State.PAUSED: "paused",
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


def set_state(round: Round, state: str, actor: User | None) -> None:
    """Pause, resume or close."""
    if state == Round.State.CLOSED:
        _close(round, actor)
        return
    with transaction.atomic():
        _store_state(round, state, VERBS[state], actor)


def _close(round: Round, actor: User | None) -> None:
    """Cases with enough labels become complete. Other labels stay hidden until a later round."""
    waiting = round.reviews.filter(waiting=True)

    def prepare(staging: Staging) -> Callable[[], None]:
        changes = StagedReviews(staging, round.project_id)
        for chunk in chunks(list(waiting.order_by("id").values_list("pk", flat=True))):
            read = [review for review in CaseReview.objects.filter(pk__in=chunk) if review.waiting]
            changes.add(
                (s, state, s.current_ruling) for s, state in case_reviews.derive(read, closing=True)
            )

        def commit() -> None:
            _store_state(round, Round.State.CLOSED, "closed", actor)
            changes.take_back_outdated(lock=True)
            changes.commit()
            changed_meanwhile = case_reviews.lock(waiting)
            slots.cancel(round)
            case_reviews.refresh(changed_meanwhile)

        return commit

    in_two_steps(round.project, prepare)


def _store_state(round: Round, state: str, verb: str, actor: User | None) -> None:
    lock_unclosed(round)
    round.state = state
    round.save(update_fields=["state"])
    audit.record(round.project, actor, f"{verb} a round", f"round {round.number}")


def raise_reviewers(round: Round, reviewers: int, actor: User | None) -> None:
    """Ask for more labels on each case that no lead has ruled on."""
    check_round(round.versions, reviewers)

    def prepare(staging: Staging) -> Callable[[], None]:
        refuse_closed(round)
        if reviewers <= round.reviewers:
            raise Refused(
                f"Round {round.number} has {counted(round.reviewers, 'reviewer')} a case, which "
                "can only go up. To finish with fewer, close it."
            )
        more = StagedRoundCases(staging, round.project_id, round.version_ids)
        positions = dict(round.slots.values_list("case").annotate(Min("position")))
        erased = set(erased_cases(round.project_id).values_list("pk", flat=True))
        # With enough people, a case that one of them handed back need not stop the others.
        is_enough = team(round.project).count() >= reviewers
        may_be_stuck: set[int] = set()

        def stage(case_ids: list[int]) -> None:
            read = more.reviews.read(case_ids, round.version_ids)
            may_be_stuck.update(r.case_id for r in read if is_enough and not r.complete)
            # Under any one rubric, a lead may have ruled, or a later round taken the case over.
            left = {r.case_id for r in read if r.current_ruling or r.round_id != round.pk}
            have = _labels_had_or_awaited(round, case_ids)
            short = {case for case in set(case_ids) - left - erased if have[case] < reviewers}
            more.slots.add(
                (c, positions[c], False) for c in sorted(short) for _ in range(reviewers - have[c])
            )
            more.reviews.add_as_waiting(
                r for r in read if r.case_id in short or (r.waiting and r.case_id not in left)
            )

        for chunk in chunks(sorted(positions)):
            stage(chunk)

        def commit() -> None:
            outdated = more.reviews.take_back_outdated(lock=True)
            more.slots.remove("case_id", outdated)
            for chunk in chunks(outdated):
                stage(chunk)
            more.commit(round, 0)
            if round.overlap is not None:
                _end_overlap(round)
            round.bookmarks.all().delete()
            round.reviewers, round.overlap = reviewers, None
            round.save(update_fields=["reviewers", "overlap"])
            refuse_if_stuck(round, besides=may_be_stuck)
            audit.record(
                round.project, actor, "raised N", f"round {round.number}: {reviewers} a case"
            )

        return commit

    in_two_steps(round.project, prepare)


def _end_overlap(round: Round) -> None:
    """From now on every case needs a second label, and from a second person."""
    round.reviews.filter(in_agreement=False).update(in_agreement=True)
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
