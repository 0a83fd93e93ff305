"""The record of who has been shown an answer. Write to it before showing one.

An answer on one case is an answer on every case with the same content, so read the record through
`same_content`.
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery

from accounts.models import User
from goldsmith_core.chunks import chunks
from labeling.models.cases import Case
from labeling.models.labels import CaseReview, Exposure
from labeling.models.rubrics import Rubric


def expose(user: User | None, rubric: Rubric, case_ids: Iterable[int]) -> None:
    """Note that a person sees labels, gold or scores on these cases.

    No user means the command line, which labels nothing and so needs no record.
    """
    _record(user, ((case_id, rubric.labels_version_id) for case_id in case_ids))


def expose_to_reviews(user: User | None, reviews: Iterable[CaseReview]) -> None:
    _record(user, ((review.case_id, review.rubric_id) for review in reviews))


def same_content(case: int | OuterRef) -> QuerySet[Case]:
    """For a subquery: this case and its copies. The caller's rubric narrows them to a project."""
    pk: Any = OuterRef(OuterRef(case)) if isinstance(case, OuterRef) else case
    own = Case.objects.filter(pk=pk)
    return Case.objects.filter(digest=Subquery(own.values("digest")))


def _record(user: User | None, pairs: Iterable[tuple[int, int]]) -> None:
    if user is None:
        return
    for chunk in chunks(sorted(pairs)):
        Exposure.objects.bulk_create(
            [Exposure(user=user, case_id=case, rubric_id=rubric) for case, rubric in chunk],
            ignore_conflicts=True,
        )
