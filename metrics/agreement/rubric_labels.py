"""A rubric version's blind and imported labels, as arrays."""

from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet

from labeling.models.cases import Case
from labeling.models.labels import person_behind
from labeling.models.rubrics import Rubric
from labeling.review.answers import ReviewerAnswer, blind_answers
from metrics.stats.raters.labels import LabelArrays


@dataclass(frozen=True)
class RubricLabels:
    answers: list[ReviewerAnswer]
    labels: LabelArrays  # those that `comparable` keeps; a case is its id
    reviewers: list[str]  # by their number in `labels`


def rubric_labels_of(rubric: Rubric, among: QuerySet[Case] | None = None) -> RubricLabels:
    answers = blind_answers(rubric, among=among)
    group_of = group_numbers(rubric)
    compared = comparable(answers)
    reviewers = sorted({answer.reviewer for answer in compared})
    number = {name: position for position, name in enumerate(reviewers)}
    rows = [(a.case_id, group_of[a.case_id], number[a.reviewer], a.band) for a in compared]
    case, group, reviewer, band = np.array(rows, dtype=np.int64).reshape(-1, 4).T
    return RubricLabels(
        answers, LabelArrays(case, group, reviewer, band, len(rubric.spec.bands)), reviewers
    )


def comparable(answers: list[ReviewerAnswer]) -> list[ReviewerAnswer]:
    """Without second readings, and without second labels that depended on the first.

    A case gets the latter only if it looked bad, so they would make reviewers seem to differ more.
    """
    own = [answer for answer in answers if answer.reviewer == person_behind(answer.reviewer)]
    unmeasured = sorted((a for a in own if not a.in_agreement), key=lambda a: -a.order)
    first = {answer.case_id: answer for answer in unmeasured}
    return [answer for answer in own if answer.in_agreement or first[answer.case_id] is answer]


def group_numbers(rubric: Rubric) -> dict[int, int]:
    """Each case's group, as the id of the project's first case in it."""
    first: dict[str, int] = {}
    cases = rubric.project.cases.order_by("pk").values_list("pk", "group")
    return {pk: first.setdefault(group, pk) for pk, group in cases.iterator()}
