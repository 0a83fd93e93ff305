"""Where a case stands under one rubric. No state says what anyone answered."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from adjudication.gold import current_rulings
from adjudication.models import QUESTION, Ruling
from labeling.models.labels import CaseReview, Dispute
from labeling.models.rubrics import Rubric
from labeling.review.case_reviews import needing_no_ruling

STATES = {
    "unlabelled": "Needs labels",
    "waiting": "In a round",
    "disputed": "Blocking dispute",
    "question": "Product question",
    "excluded": "Excluded",
    "gold": "Has gold",
    "example": "Boundary example",
}
EXCLUSION = Q(action=Ruling.Action.EXCLUDE)


class CaseState(NamedTuple):
    state: str = "unlabelled"
    cause: str = ""
    dispute: int | None = None  # the id under which a lead may open its labels and rulings


def in_state(rubric: Rubric, state: str) -> Q:
    """The condition on a case."""
    is_example = Q(pk__in=rubric.example_cases.values("pk"))
    if state == "example":
        return is_example
    # Nobody can rule on an erased case, so one that was waiting for that is excluded.
    undecided = _in_state(rubric, "disputed") | _in_state(rubric, "question")
    if state == "excluded":
        return ~is_example & (_in_state(rubric, state) | (Q(erased_at__isnull=False) & undecided))
    if state in ("disputed", "question"):
        return ~is_example & Q(erased_at=None) & _in_state(rubric, state)
    return ~is_example & _in_state(rubric, state)


def _in_state(rubric: Rubric, state: str) -> Q:
    unruled = _review(rubric).filter(current_ruling=0)
    match state:
        case "waiting":
            return Q(Exists(unruled.filter(waiting=True)))
        case "disputed":
            return Q(Exists(unruled.filter(dispute=Dispute.BLOCKING)))
        case "question":
            return _ruled(rubric, QUESTION)
        case "excluded":
            return _ruled(rubric, EXCLUSION)
        case "gold":
            agreed = unruled.filter(complete=True).exclude(dispute=Dispute.BLOCKING)
            return Q(Exists(agreed)) | _ruled(rubric, ~QUESTION & ~EXCLUSION)
    begun = Q(current_ruling__gt=0) | Q(waiting=True) | Q(complete=True)
    return ~Q(Exists(_review(rubric).filter(begun)))


def with_cause(rubric: Rubric, cause: str) -> Q:
    return _ruled(rubric, Q(cause=cause))


def states_of(rubric: Rubric, case_ids: Sequence[int]) -> dict[int, CaseState]:
    reviews = CaseReview.objects.filter(rubric=rubric.labels_version_id, case__in=case_ids)
    ruled = current_rulings().filter(review__in=reviews)
    rulings = {ruling.review_id: ruling for ruling in ruled}
    found = {review.case_id: _state(review, rulings.get(review.pk)) for review in reviews}
    for case_id in (
        needing_no_ruling(rubric).filter(case__in=case_ids).values_list("case", flat=True)
    ):
        if found[case_id].state in ("disputed", "question"):
            found[case_id] = found[case_id]._replace(state="excluded")
    for case_id in rubric.example_cases.values_list("pk", flat=True):
        found[case_id] = found.get(case_id, CaseState())._replace(state="example")
    return {case_id: found.get(case_id, CaseState()) for case_id in case_ids}


def _state(review: CaseReview, ruling: Ruling | None) -> CaseState:
    if ruling:
        excluded = ruling.action == Ruling.Action.EXCLUDE
        state = "question" if ruling.is_question else "excluded" if excluded else "gold"
        return CaseState(state, ruling.cause, review.pk)
    if review.complete:
        return CaseState(
            "disputed" if review.dispute == Dispute.BLOCKING else "gold", "", review.pk
        )
    return CaseState("waiting" if review.waiting else "unlabelled")


def _review(rubric: Rubric) -> QuerySet[CaseReview]:
    return CaseReview.objects.filter(case=OuterRef("pk"), rubric=rubric.labels_version_id)


def _ruled(rubric: Rubric, which: Q) -> Q:
    own = current_rulings().filter(
        review__case=OuterRef("pk"), review__rubric=rubric.labels_version_id
    )
    return Q(Exists(own.filter(which)))
