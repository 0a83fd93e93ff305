"""Gold, derived from the standing ruling or else from labels that agree. It is never stored."""

from dataclasses import dataclass
from typing import Literal

from django.db.models import F, Q, QuerySet

from adjudication.models import QUESTION, Ruling
from labeling.models.labels import Dispute, Sheet
from labeling.models.rounds import Report
from labeling.models.rubrics import Rubric
from labeling.sheets import needing_no_ruling, sheets_under
from labeling.spec import RubricSpec


@dataclass(frozen=True, slots=True)
class Gold:
    acceptable: bool
    band: int | None  # none when the labels agree on the verdict alone
    settled: Literal["unanimous", "ruling", "majority"]
    cause: str = ""
    reason: str = ""


def standing_rulings() -> QuerySet[Ruling]:
    return Ruling.objects.filter(number=F("sheet__standing"))


def gold_for(rubric: Rubric, *, with_examples: bool = False) -> dict[int, Gold]:
    """Gold by case id, for each case that has it. Showing it to a person exposes them."""
    sheets = sheets_under(rubric, with_examples=with_examples)
    agreed = sheets.filter(standing=0, complete=True).exclude(dispute=Dispute.BLOCKING)
    gold = {
        case_id: from_labels(rubric.spec, lowest, highest)
        for case_id, lowest, highest in agreed.values_list("case", "lowest", "highest").iterator()
    }
    rulings = standing_rulings().filter(sheet__in=sheets).annotate(case_id=F("sheet__case"))
    for ruling in rulings.iterator():
        if ruled := from_ruling(rubric.spec, ruling):
            gold[ruling.case_id] = ruled
    return dict(sorted(gold.items()))


def gold_of(sheet: Sheet, standing: Ruling | None) -> Gold | None:
    if standing:
        return from_ruling(sheet.rubric.spec, standing)
    if sheet.complete and sheet.dispute != Dispute.BLOCKING:
        return from_labels(sheet.rubric.spec, sheet.lowest, sheet.highest)
    return None


def from_labels(spec: RubricSpec, lowest: int | None, highest: int | None) -> Gold:
    assert lowest is not None
    return Gold(spec.acceptable(lowest), lowest if lowest == highest else None, "unanimous")


def from_ruling(spec: RubricSpec, ruling: Ruling) -> Gold | None:
    if ruling.band is None or ruling.is_question:
        return None
    if ruling.action == Ruling.Action.MAJORITY:
        return Gold(spec.acceptable(ruling.band), ruling.band, "majority")
    return Gold(spec.acceptable(ruling.band), ruling.band, "ruling", ruling.cause, ruling.reason)


def blocking_disputes(rubric: Rubric) -> QuerySet[Sheet]:
    blocking = Sheet.objects.filter(rubric=rubric.basis_id, standing=0, dispute=Dispute.BLOCKING)
    return blocking.exclude(pk__in=needing_no_ruling(rubric))


def questions() -> QuerySet[Ruling]:
    return standing_rulings().filter(QUESTION)


def open_questions(rubric: Rubric) -> QuerySet[Ruling]:
    asked = questions().filter(sheet__rubric=rubric.basis_id)
    return asked.exclude(sheet__in=needing_no_ruling(rubric))


def excluded_cases(rubric: Rubric) -> dict[int, bool]:
    """The id of each excluded case, and whether a reviewer had reported it broken.

    A case that was erased in a blocking dispute, or behind a question, is excluded too.
    """
    rulings = standing_rulings().filter(
        action=Ruling.Action.EXCLUDE, sheet__in=sheets_under(rubric)
    )
    reports = Report.objects.filter(assignment__round__project=rubric.project_id).exclude(
        state=Report.State.DISMISSED
    )
    broken = set(reports.values_list("assignment__case", flat=True))
    undecided = Q(standing=0, dispute=Dispute.BLOCKING) | Q(pk__in=questions().values("sheet"))
    erased = (
        needing_no_ruling(rubric).filter(undecided).exclude(case__in=rubric.example_cases.all())
    )
    cases = [*rulings.values_list("sheet__case", flat=True), *erased.values_list("case", flat=True)]
    return {case: case in broken for case in cases}


def awaiting_verdict(rubric: Rubric) -> set[int]:
    """Ids of the cases whose scores under this rubric are hidden from everyone: those in a round,
    under this version or a later one, that have no verdict yet; and those that are still being
    labelled under an earlier one, whose judge may share its scores with this one's."""
    in_a_round = Sheet.objects.filter(
        Q(rubric=rubric.basis_id) | Q(rubric__version__gt=rubric.version) | Q(waiting=True),
        rubric__slug=rubric.slug,
        project=rubric.project_id,
        round__isnull=False,
    )
    unruled = in_a_round.filter(Q(waiting=True) | Q(dispute=Dispute.BLOCKING), standing=0)
    asked = questions().filter(sheet__in=in_a_round).values_list("sheet__case", flat=True)
    return {*unruled.values_list("case", flat=True), *asked}
