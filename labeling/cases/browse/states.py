"""A case's state under one rubric. No state reveals what a reviewer answered."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet
from typing_extensions import TypedDict

from adjudication.gold import current_rulings
from adjudication.models import QUESTION, Ruling
from labeling.models.cases import Case
from labeling.models.labels import CaseReview, Dispute
from labeling.models.rubrics import Rubric

STATES = {
    "unlabelled": "Needs labels",
    "waiting": "In a round",
    "disputed": "Blocking dispute",
    "question": "Product question",
    "excluded": "Excluded",
    "gold": "Has a verdict",
    "example": "Boundary example",
    "erased": "Erased",
    "removed": "Gone from its file",
}
EXCLUSION = Q(action=Ruling.Action.EXCLUDE)


class CaseState(TypedDict):
    """`dispute` is the id under which a lead may open the case's labels and rulings."""

    state: str
    cause: str
    dispute: int | None


UNLABELLED = CaseState(state="unlabelled", cause="", dispute=None)


def in_state(rubric: Rubric, state: str) -> Q:
    """A filter for the cases that are in this state."""
    is_example = Q(pk__in=rubric.example_cases.values("pk"))
    if state == "erased":
        return Q(erased_at__isnull=False)
    if state == "removed":
        return Q(removed_at__isnull=False)
    matches = is_example if state == "example" else ~is_example & _in_state(rubric, state)
    return Q(erased_at=None) & matches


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
    own = Case.objects.filter(pk__in=case_ids)
    special = {state: own.filter(in_state(rubric, state)) for state in ("removed", "erased")}
    for state, cases in {"example": rubric.example_cases.all(), **special}.items():
        for case_id in cases.values_list("pk", flat=True):
            found[case_id] = {**found.get(case_id, UNLABELLED), "state": state}
    return {case_id: found.get(case_id, UNLABELLED) for case_id in case_ids}


def _state(review: CaseReview, ruling: Ruling | None) -> CaseState:
    if ruling:
        excluded = ruling.action == Ruling.Action.EXCLUDE
        state = "question" if ruling.is_question else "excluded" if excluded else "gold"
        return CaseState(state=state, cause=ruling.cause, dispute=review.pk)
    if review.complete:
        state = "disputed" if review.dispute == Dispute.BLOCKING else "gold"
        return CaseState(state=state, cause="", dispute=review.pk)
    return {**UNLABELLED, "state": "waiting" if review.waiting else "unlabelled"}


def _review(rubric: Rubric) -> QuerySet[CaseReview]:
    return CaseReview.objects.filter(case=OuterRef("pk"), rubric=rubric.labels_version_id)


def _ruled(rubric: Rubric, which: Q) -> Q:
    own = current_rulings().filter(
        review__case=OuterRef("pk"), review__rubric=rubric.labels_version_id
    )
    return Q(Exists(own.filter(which)))
