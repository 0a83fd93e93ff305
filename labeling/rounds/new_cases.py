"""Writing the reviews and slots of a round's new cases."""

from collections.abc import Sequence

from goldsmith_core import bulk
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Conflict
from labeling import tallies
from labeling.models.labels import CaseReview
from labeling.models.rounds import Round, Slot
from labeling.review import case_reviews
from labeling.review.case_reviews import ReviewState, incomplete
from labeling.rounds.capacity import authors_of
from labeling.rounds.overlap import random_share
from labeling.rounds.second_opinions import has_one_opinion


def put_into(round: Round, case_ids: list[int], last_position: int) -> None:
    """`case_ids` are in the order in which reviewers are to get them. Lock the project first."""
    version_ids, wanted = round.version_ids, tallies.wanted(round.pk)
    # The whole round counts, because closing it is one change too.
    # With one reviewer a case, each case may come to need a second label.
    more = len(case_ids) * max(2, round.reviewers)
    slots = tallies.some(round.project_id, [wanted])[wanted] + more
    bulk.check_size(slots * len(version_ids), "labels in one round", "Take a sample")
    positions = {case_id: place for place, case_id in enumerate(case_ids, last_position + 1)}
    one_label = round.overlap is not None
    measured = _in_agreement(case_ids, round)
    for chunk in chunks(sorted(positions)):  # by id, which keeps index writes together
        read = case_reviews.lock_or_make(round.project_id, chunk, version_ids)
        # On PostgreSQL, a late label can come between the draw and the lock on its review.
        if not all(_can_take(review, round) for review in read):
            raise Conflict("A case was labelled just now, so nothing was done. Try again.")
        # A label from an import or a closed round counts toward N.
        labelled = {review.case_id for review in read if review.revision and not round.again}
        authors = authors_of(labelled, version_ids)
        new = [
            (case_id, positions[case_id], one_label and bool(authors[case_id]))
            for case_id in chunk
            for _ in range(max(1, round.reviewers - len(authors[case_id])))
        ]
        add_slots(round, new)
        case_reviews.store_each(
            (review, _waiting(review, one_label, measured)._asdict() | {"round_id": round.pk})
            for review in read
        )
    bulk.note_growth(len(case_ids), CaseReview, Slot)


def add_slots(round: Round, slots: Sequence[tuple[int, int, bool]]) -> None:
    """Each is a case's id, its position, and whether it is the second slot of an overlap."""
    bulk.insert(Slot, ("round", "case", "position", "second"), ((round.pk, *s) for s in slots))
    tallies.add(round.project_id, {tallies.wanted(round.pk): len(slots)})


def _in_agreement(case_ids: list[int], round: Round) -> set[int]:
    """The cases whose next label does not depend on what their first one says."""
    if round.overlap is not None:
        return random_share(case_ids, round.overlap)
    if round.chosen == Round.Chosen.SECOND_OPINION:
        # If colleagues have confirmed the bad answers, only good ones are still single.
        confirmed = CaseReview.objects.filter(
            rubric__in=round.version_ids, complete=True, single=False, in_agreement=False
        )
        return set() if confirmed.exists() else set(case_ids)
    return set()


def _can_take(review: CaseReview, round: Round) -> bool:
    if round.chosen == Round.Chosen.SECOND_OPINION:
        return has_one_opinion(review)
    return not review.waiting and (round.again or not (review.complete or review.current_ruling))


def _waiting(review: CaseReview, one_label: bool, measured: set[int]) -> ReviewState:
    is_first_of_one = one_label and not review.revision
    return incomplete(review, review.revision, waiting=True)._replace(
        one_is_enough=one_label or review.one_is_enough,
        in_agreement=review.case_id in measured or (review.in_agreement and not is_first_of_one),
    )
