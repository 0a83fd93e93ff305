"""Where a case stands under one rubric. No state says what anyone answered."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from adjudication.gold import standing_rulings
from adjudication.models import QUESTION, Ruling
from labeling.models.labels import Dispute, Sheet
from labeling.models.rubrics import Rubric
from labeling.sheets import needing_no_ruling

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


class Standing(NamedTuple):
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
    unruled = _sheet(rubric).filter(standing=0)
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
    begun = Q(standing__gt=0) | Q(waiting=True) | Q(complete=True)
    return ~Q(Exists(_sheet(rubric).filter(begun)))


def with_cause(rubric: Rubric, cause: str) -> Q:
    return _ruled(rubric, Q(cause=cause))


def standings(rubric: Rubric, case_ids: Sequence[int]) -> dict[int, Standing]:
    sheets = Sheet.objects.filter(rubric=rubric.basis_id, case__in=case_ids)
    ruled = standing_rulings().filter(sheet__in=sheets)
    rulings = {ruling.sheet_id: ruling for ruling in ruled}
    found = {sheet.case_id: _standing(sheet, rulings.get(sheet.pk)) for sheet in sheets}
    for case_id in (
        needing_no_ruling(rubric).filter(case__in=case_ids).values_list("case", flat=True)
    ):
        if found[case_id].state in ("disputed", "question"):
            found[case_id] = found[case_id]._replace(state="excluded")
    for case_id in rubric.example_cases.values_list("pk", flat=True):
        found[case_id] = found.get(case_id, Standing())._replace(state="example")
    return {case_id: found.get(case_id, Standing()) for case_id in case_ids}


def _standing(sheet: Sheet, ruling: Ruling | None) -> Standing:
    if ruling:
        excluded = ruling.action == Ruling.Action.EXCLUDE
        state = "question" if ruling.is_question else "excluded" if excluded else "gold"
        return Standing(state, ruling.cause, sheet.pk)
    if sheet.complete:
        return Standing("disputed" if sheet.dispute == Dispute.BLOCKING else "gold", "", sheet.pk)
    return Standing("waiting" if sheet.waiting else "unlabelled")


def _sheet(rubric: Rubric) -> QuerySet[Sheet]:
    return Sheet.objects.filter(case=OuterRef("pk"), rubric=rubric.basis_id)


def _ruled(rubric: Rubric, which: Q) -> Q:
    own = standing_rulings().filter(sheet__case=OuterRef("pk"), sheet__rubric=rubric.basis_id)
    return Q(Exists(own.filter(which)))
