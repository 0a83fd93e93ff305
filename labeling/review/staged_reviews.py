"""Changing many case reviews in two steps: see `labeling.staging`.

Reviewers and leads go on working during the first step, so each review is staged with what it was
like when it was read. Read a review before its labels or rulings, so that a change between the two
readings is noticed.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import product
from typing import Any

from django.db import connection

from accounts.models import User
from goldsmith_core.bulk import column_of
from labeling import staging, tallies
from labeling.models.labels import CaseReview, Exposure
from labeling.review import case_reviews
from labeling.staging import Staging

STATE = ("round", *case_reviews.ReviewState._fields, "current_ruling")
# Any change to a review, its labels or its rulings changes one of these columns. The values stand
# in for a review that does not exist yet.
SEEN = {
    "revision": "-1",
    "standing": "0",
    "waiting": "false",
    "round_id": "0",
    "one_is_enough": "false",
}
REVIEW = CaseReview._meta.db_table


class StagedReviews:
    def __init__(self, area: Staging, project_id: int) -> None:
        self.project_id = project_id
        seen = {
            f"seen_{name}": "boolean" if none == "false" else "bigint"
            for name, none in SEEN.items()
        }
        self.staged = area.table(CaseReview, "case", "rubric", *STATE, **seen)
        # For the totals: by rubric version and case, the review's stage before and after.
        self.moves: dict[tuple[int, int], tuple[str | None, str | None]] = {}

    def read(self, case_ids: Collection[int], version_ids: Sequence[int]) -> list[CaseReview]:
        """A case review for each pair. One that does not exist yet has no primary key."""
        stored = CaseReview.objects.filter(case__in=case_ids, rubric__in=version_ids)
        known = {(review.case_id, review.rubric_id): review for review in stored}
        return [
            known.get((case, version_id))
            or CaseReview(project_id=self.project_id, case_id=case, rubric_id=version_id)
            for case, version_id in product(case_ids, version_ids)
        ]

    def add(self, changes: Iterable[tuple[CaseReview, case_reviews.ReviewState, int]]) -> None:
        """Takes each review as it was read, its new state, and its new current ruling."""
        rows = []
        for review, state, current_ruling in changes:
            revision = review.revision if review.pk else -1
            seen = (revision, review.current_ruling, review.waiting, review.round_id or 0)
            placing = (review.case_id, review.rubric_id, review.round_id)
            rows.append((*placing, *state, current_ruling, *seen, review.one_is_enough))
            before = case_reviews.stage(
                review.current_ruling, review.complete, review.dispute, review.single
            )
            after = case_reviews.stage(current_ruling, state.complete, state.dispute, state.single)
            if before != after:
                self.moves[review.rubric_id, review.case_id] = before, after
        self.staged.add(rows)

    def add_as_waiting(self, reviews: Iterable[CaseReview]) -> None:
        self.add(
            (
                review,
                case_reviews.incomplete(review, review.revision, waiting=True),
                review.current_ruling,
            )
            for review in reviews
        )

    def take_back_outdated(self, *, lock: bool) -> list[int]:
        """Unstage the cases whose review has changed since it was read, and return them."""
        if not self.staged.rows:
            return []
        its_review = "review.case_id = staged.case_id AND review.rubric_id = staged.rubric_id"
        if lock and connection.vendor == "postgresql":
            staging.run(
                f"SELECT review.id FROM {REVIEW} review JOIN {self.staged.name} staged "
                f"ON {its_review} ORDER BY review.id FOR NO KEY UPDATE OF review"
            )
        differs = (f"COALESCE(review.{name}, {none}) <> seen_{name}" for name, none in SEEN.items())
        outdated = staging.column(
            f"SELECT DISTINCT staged.case_id FROM {self.staged.name} staged "
            f"LEFT JOIN {REVIEW} review ON {its_review} WHERE {' OR '.join(differs)}"
        )
        self.staged.remove("case_id", outdated)
        if gone := set(outdated):
            self.moves = {key: move for key, move in self.moves.items() if key[1] not in gone}
        return outdated

    def commit(self, **same: Any) -> None:
        """Call `take_back_outdated(lock=True)` first, in the same transaction."""
        columns = (column_of(CaseReview, name) for name in STATE)
        updates = ", ".join(f"{column} = excluded.{column}" for column in columns)
        self.staged.copy(
            {"project": self.project_id} | same,
            on_conflict=f"ON CONFLICT (case_id, rubric_id) DO UPDATE SET {updates}",
        )
        moved: Counter[str] = Counter()
        for (version_id, move), count in Counter(
            (b, m) for (b, _), m in self.moves.items()
        ).items():
            for stage, sign in zip(move, (-1, 1), strict=True):
                if stage:
                    moved[tallies.reviews(version_id, stage)] += sign * count
        tallies.add(self.project_id, moved)


def with_its_review(version_id: int) -> str:
    """For `Staged.copy`: joins rows that have a `case_id` to their case review."""
    return (
        f"CROSS JOIN {REVIEW} review "
        f"WHERE review.case_id = staged.case_id AND review.rubric_id = {version_id:d}"
    )


class StagedExposures:
    """Records that the person who uploads a file has seen the answers in it."""

    def __init__(self, area: Staging, user: User | None, case_ids: Iterable[int]) -> None:
        self.user, self.staged = user, area.table(Exposure, "case")
        self.staged.add((case_id,) for case_id in (sorted(set(case_ids)) if user else ()))

    def commit(self, version_id: int) -> None:
        same = {"user": self.user and self.user.pk, "rubric": version_id}
        self.staged.copy(same, on_conflict="ON CONFLICT DO NOTHING")
