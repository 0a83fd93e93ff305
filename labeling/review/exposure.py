"""The record of who has been shown an answer. Write to it before showing one.

Seeing the answer on one case gives away the answer on every case with the same content. So look
up exposures by the case's `digest`, not by its id.
"""

from collections.abc import Iterable

from accounts.models import User
from goldsmith_core.chunks import chunks
from labeling.models.labels import CaseReview, Exposure
from labeling.models.rubrics import Rubric


def expose(user: User | None, rubric: Rubric, case_ids: Iterable[int]) -> None:
    """Note that a person sees labels, gold or scores on these cases.

    `user` is None on the command line. Nothing is recorded then, since no account labels from it.
    """
    _record(user, ((case_id, rubric.labels_version_id) for case_id in case_ids))


def expose_to_reviews(user: User | None, reviews: Iterable[CaseReview]) -> None:
    _record(user, ((review.case_id, review.rubric_id) for review in reviews))


def _record(user: User | None, pairs: Iterable[tuple[int, int]]) -> None:
    if user is None:
        return
    for chunk in chunks(sorted(pairs)):
        Exposure.objects.bulk_create(
            [Exposure(user=user, case_id=case, rubric_id=rubric) for case, rubric in chunk],
            ignore_conflicts=True,
        )
