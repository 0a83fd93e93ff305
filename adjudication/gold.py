"""Gold, derived from the current ruling or else from labels that agree. It is never stored."""

from dataclasses import dataclass
from typing import Literal

from django.db.models import F, Q, QuerySet

from adjudication.models import QUESTION, Ruling
from labeling.models.cases import Split, removed_cases
from labeling.models.labels import CaseReview, Dispute
from labeling.models.rounds import Report, Sample
from labeling.models.rubrics import Rubric
from labeling.review.case_reviews import needing_no_ruling, reviews_under
from labeling.rubrics.spec import RubricSpec

HowSettled = Literal["unanimous", "ruling", "majority", "single"]


@dataclass(frozen=True, slots=True)
class Gold:
    acceptable: bool
    band: int | None  # none when the labels agree on the verdict alone
    settled: HowSettled
    cause: str = ""
    reason: str = ""


def current_rulings() -> QuerySet[Ruling]:
    return Ruling.objects.filter(number=F("review__current_ruling"))


def gold_for(rubric: Rubric, *, with_examples: bool = False) -> dict[int, Gold]:
    """Gold by case id, for each case that has it. Showing it to a person exposes them."""
    reviews = reviews_under(rubric, with_examples=with_examples)
    agreed = reviews.filter(current_ruling=0, complete=True).exclude(dispute=Dispute.BLOCKING)
    rows = agreed.values_list("case", "lowest", "highest", "single")
    gold = {
        case_id: from_labels(rubric.spec, lowest, highest, single)
        for case_id, lowest, highest, single in rows.iterator()
    }
    rulings = current_rulings().filter(review__in=reviews).annotate(case_id=F("review__case"))
    for ruling in rulings.iterator():
        if ruled := from_ruling(rubric.spec, ruling):
            gold[ruling.case_id] = ruled
    return dict(sorted(gold.items()))


def gold_of(review: CaseReview, current_ruling: Ruling | None) -> Gold | None:
    if current_ruling:
        return from_ruling(review.rubric.spec, current_ruling)
    if review.complete and review.dispute != Dispute.BLOCKING:
        return from_labels(review.rubric.spec, review.lowest, review.highest, review.single)
    return None


def from_labels(spec: RubricSpec, lowest: int | None, highest: int | None, single: bool) -> Gold:
    assert lowest is not None
    band = lowest if lowest == highest else None
    return Gold(spec.acceptable(lowest), band, "single" if single else "unanimous")


def from_ruling(spec: RubricSpec, ruling: Ruling) -> Gold | None:
    if ruling.band is None or ruling.is_question:
        return None
    if ruling.action == Ruling.Action.MAJORITY:
        return Gold(spec.acceptable(ruling.band), ruling.band, "majority")
    return Gold(spec.acceptable(ruling.band), ruling.band, "ruling", ruling.cause, ruling.reason)


def blocking_disputes(rubric: Rubric) -> QuerySet[CaseReview]:
    blocking = CaseReview.objects.filter(
        rubric=rubric.labels_version_id, current_ruling=0, dispute=Dispute.BLOCKING
    )
    return blocking.exclude(pk__in=needing_no_ruling(rubric))


def questions() -> QuerySet[Ruling]:
    return current_rulings().filter(QUESTION)


def open_questions(rubric: Rubric) -> QuerySet[Ruling]:
    asked = questions().filter(review__rubric=rubric.labels_version_id)
    return asked.exclude(review__in=needing_no_ruling(rubric))


def erased_while_undecided(rubric: Rubric) -> QuerySet[CaseReview]:
    """Cases erased during a blocking dispute or an open question. Nobody can rule on them now."""
    blocking = Q(current_ruling=0, dispute=Dispute.BLOCKING)
    undecided = needing_no_ruling(rubric).filter(blocking | Q(pk__in=questions().values("review")))
    return undecided.filter(case__removed_at=None).exclude(case__in=rubric.example_cases.all())


def excluded_cases(rubric: Rubric) -> dict[int, bool]:
    """The id of each excluded case, and whether a reviewer had reported it broken.

    A case that was erased in a blocking dispute, or behind a question, is excluded too. So is
    a held-out or sampled case that a newer version of its table has removed.
    """
    rulings = current_rulings().filter(
        action=Ruling.Action.EXCLUDE, review__in=reviews_under(rubric)
    )
    reports = Report.objects.filter(assignment__round__project=rubric.project_id).exclude(
        state=Report.State.DISMISSED
    )
    broken = set(reports.values_list("assignment__case", flat=True))
    cases = [
        *rulings.values_list("review__case", flat=True),
        *erased_while_undecided(rubric).values_list("case", flat=True),
        *_removed_evidence(rubric),
    ]
    return {case: case in broken for case in cases}


def _removed_evidence(rubric: Rubric) -> list[int]:
    if not (removed := dict(removed_cases(rubric.project_id).values_list("pk", "split"))):
        return []
    samples = Sample.objects.filter(rubric=rubric.labels_version_id)
    drawn = set[int]().union(*samples.values_list("cases", flat=True))
    return [case for case, split in removed.items() if split == Split.HELD_OUT or case in drawn]


def awaiting_verdict(rubric: Rubric) -> set[int]:
    """Ids of the cases whose judge scores under this rubric are hidden from everyone.

    These are the cases in a round, under this version or a later one, that have no verdict yet.
    Cases still being labelled under an earlier version count too, since versions can share scores.
    """
    in_a_round = CaseReview.objects.filter(
        Q(rubric=rubric.labels_version_id)
        | Q(rubric__version__gt=rubric.version)
        | Q(waiting=True),
        rubric__slug=rubric.slug,
        project=rubric.project_id,
        round__isnull=False,
    )
    unruled = in_a_round.filter(Q(waiting=True) | Q(dispute=Dispute.BLOCKING), current_ruling=0)
    asked = questions().filter(review__in=in_a_round).values_list("review__case", flat=True)
    return {*unruled.values_list("case", flat=True), *asked}
