"""Writing the reviews and slots of a round's new cases, in two steps (see `labeling.staging`)."""

from collections.abc import Sequence

from goldsmith_core.chunks import chunks
from labeling import tallies
from labeling.models.labels import CaseReview
from labeling.models.rounds import Round, Slot
from labeling.review.staged_reviews import StagedReviews
from labeling.rounds.capacity import authors_of
from labeling.staging import Changed, Staging


class StagedRoundCases:
    def __init__(self, staging: Staging, project_id: int, version_ids: Sequence[int]) -> None:
        self.version_ids = version_ids
        self.reviews = StagedReviews(staging, project_id)
        self.slots = staging.table(Slot, "case", "position")

    def stage(
        self, case_ids: list[int], reviewers: int, *, again: bool, singles: bool = False
    ) -> None:
        """`case_ids` are in the order in which reviewers are to get them.

        With `singles` they are complete with one person's label.
        """
        positions = {case_id: position for position, case_id in enumerate(case_ids, 1)}
        for chunk in chunks(sorted(positions)):  # by id, which keeps index writes together
            read = self.reviews.read(chunk, self.version_ids)
            # Since the draw, a lead may have asked for one more label, or a late one may have come.
            if not all(_can_take(review, again, singles) for review in read):
                raise Changed
            # A label from an import or a closed round counts toward N.
            labelled = {review.case_id for review in read if review.revision and not again}
            authors = authors_of(labelled, self.version_ids)
            self.slots.add(
                (case_id, positions[case_id])
                for case_id in chunk
                for _ in range(max(1, reviewers - len(authors.get(case_id, ()))))
            )
            self.reviews.add_as_waiting(read)

    def commit(self, round: Round, last_position: int) -> None:
        if self.reviews.take_back_outdated(lock=True):
            raise Changed
        self.reviews.commit(round=round.pk)
        self.slots.copy({"round": round.pk}, {"position": f"staged.position + {last_position:d}"})
        tallies.add(round.project_id, {tallies.wanted(round.pk): self.slots.rows})


def _can_take(review: CaseReview, again: bool, singles: bool) -> bool:
    if singles:
        return review.single and not review.current_ruling
    return not review.waiting and (again or not (review.complete or review.current_ruling))
