"""The record of who has been shown an answer. Write to it before showing one.

Seeing the answer on one case gives away the answer on every case with the same content. So look
up exposures by the case's `digest`, not by its id.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from accounts.models import User
from goldsmith_core.chunks import chunks
from labeling.models.cases import Case
from labeling.models.labels import CaseReview, Exposure, Label
from labeling.models.rubrics import Rubric
from labeling.rounds.overlap import second_labels_awaited


def expose(user: User | None, rubric: Rubric, case_ids: Iterable[int]) -> None:
    """Note that a person sees labels, gold or scores on these cases.

    `user` is None on the command line. Nothing is recorded then, since no account labels from it.
    """
    expose_to_cases(user, rubric, case_ids)
    expose_to_waiting(user, rubric.project_id)  # they can tell which cases were left out


def expose_to_cases(user: User | None, rubric: Rubric, case_ids: Iterable[int]) -> None:
    """For answers that the person brings in a file, which tell them nothing of other cases."""
    _record(user, ((case_id, rubric.labels_version_id) for case_id in case_ids))


def expose_to_waiting(
    user: User | None, project_id: int, case_ids: Collection[int] | None = None
) -> None:
    """Note that a person sees which of these cases, or of all, still wait for labels.

    In a round with an overlap, a case that waits for a second label was probably called
    unacceptable. So seeing that it waits is an exposure.
    """
    if user is None:
        return
    slots = second_labels_awaited(project_id)
    slots = slots if case_ids is None else slots.filter(case__in=case_ids)
    own = Label.objects.filter(review=OuterRef("pk"), reviewer__name=user.email)
    known = Exposure.objects.filter(case=OuterRef("case"), rubric=OuterRef("rubric"), user=user)
    waiting = CaseReview.objects.filter(
        ~Exists(own), ~Exists(known), case__in=slots.values("case"), waiting=True
    )
    _record(user, waiting.values_list("case", "rubric"))


def expose_to_reviews(user: User | None, reviews: Iterable[CaseReview]) -> None:
    _record(user, ((review.case_id, review.rubric_id) for review in reviews))


class Disclosure(NamedTuple):
    exposed: set[tuple[int, int]]  # the ids of a rubric version and of a user
    example_of: set[int]  # the rubric versions that show it as a boundary example


def disclosed(digest: str) -> Disclosure:
    """Where the answer has been shown, for any case with this content."""
    copies = Case.objects.filter(digest=digest)
    rows = copies.values_list("exposures__rubric", "exposures__user", "example_of").distinct()
    return Disclosure(
        {(version, user) for version, user, _ in rows if user},
        {version for _, _, version in rows if version},
    )


def _record(user: User | None, pairs: Iterable[tuple[int, int]]) -> None:
    if user is None:
        return
    for chunk in chunks(sorted(pairs)):
        Exposure.objects.bulk_create(
            [Exposure(user=user, case_id=case, rubric_id=rubric) for case, rubric in chunk],
            ignore_conflicts=True,
        )
