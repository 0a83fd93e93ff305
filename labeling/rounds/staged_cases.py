"""Writing the reviews and slots of a round's new cases, in two steps (see `labeling.staging`)."""

from collections.abc import Sequence

from goldsmith_core.chunks import chunks
from labeling import tallies
from labeling.models.labels import CaseReview
from labeling.models.rounds import Round, Slot
from labeling.review.case_reviews import ReviewState, incomplete
from labeling.review.staged_reviews import StagedReviews
from labeling.rounds.capacity import authors_of
from labeling.rounds.overlap import random_share
from labeling.rounds.second_opinions import has_one_opinion
from labeling.staging import Changed, Staging


class StagedRoundCases:
    def __init__(self, staging: Staging, project_id: int, version_ids: Sequence[int]) -> None:
        self.version_ids = version_ids
        self.reviews = StagedReviews(staging, project_id)
        self.slots = staging.table(Slot, "case", "position", "second")

    def stage(self, case_ids: list[int], round: Round) -> None:
        """`case_ids` are in the order in which reviewers are to get them.

        `round` gives the terms, and need not be saved yet.
        """
        positions = {case_id: position for position, case_id in enumerate(case_ids, 1)}
        one_label = round.overlap is not None
        measured = self._in_agreement(case_ids, round)
        for chunk in chunks(sorted(positions)):  # by id, which keeps index writes together
            read = self.reviews.read(chunk, self.version_ids)
            # Since the draw, a lead may have asked for one more label, or a late one may have come.
            if not all(_can_take(review, round) for review in read):
                raise Changed
            # A label from an import or a closed round counts toward N.
            labelled = {review.case_id for review in read if review.revision and not round.again}
            authors = authors_of(labelled, self.version_ids)
            self.slots.add(
                (case_id, positions[case_id], one_label and bool(authors[case_id]))
                for case_id in chunk
                for _ in range(max(1, round.reviewers - len(authors[case_id])))
            )
            self.reviews.add(
                (review, _waiting(review, one_label, measured), review.current_ruling)
                for review in read
            )

    def _in_agreement(self, case_ids: list[int], round: Round) -> set[int]:
        """The cases whose next label does not depend on what their first one says."""
        if round.overlap is not None:
            return random_share(case_ids, round.overlap)
        if round.chosen == Round.Chosen.SECOND_OPINION:
            # If colleagues have confirmed the bad answers, only good ones are still single.
            confirmed = CaseReview.objects.filter(
                rubric__in=self.version_ids, complete=True, single=False, in_agreement=False
            )
            return set() if confirmed.exists() else set(case_ids)
        return set()

    def commit(self, round: Round, last_position: int) -> None:
        if self.reviews.take_back_outdated(lock=True):
            raise Changed
        self.reviews.commit(round=round.pk)
        self.slots.copy({"round": round.pk}, {"position": f"staged.position + {last_position:d}"})
        tallies.add(round.project_id, {tallies.wanted(round.pk): self.slots.rows})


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
