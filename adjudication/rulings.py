"""A lead's decisions on one case review.

Each takes `seen`, the review's `stamp` when the lead looked at it, and is refused if the review has
changed since. Without it, the current ruling is still never overwritten.
"""

from collections.abc import Callable, Mapping
from typing import Any

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from adjudication.models import Cause, Ruling
from goldsmith_core.errors import Conflict, Refused
from labeling.models.cases import ERASED, Case
from labeling.models.labels import CaseReview
from labeling.review import case_reviews
from labeling.review.exposure import expose_to_reviews
from labeling.review.labels import LONGEST_NOTE
from labeling.rounds import adjusting

Action = Ruling.Action


def stamp(review: CaseReview, ruling_count: int) -> str:
    return f"{review.revision if review.complete else 0}.{ruling_count}"


def decide(
    review: CaseReview, lead: User | None, decision: str, given: Mapping[str, str]
) -> Ruling | None:
    """Carry out one of DECISIONS with what a form, a call or a command gave for it."""
    operation, needs = DECISIONS[decision]
    return operation(review, lead, **{name: given.get(name, "") for name in (*needs, "seen")})


def outcome(review: CaseReview, ruling: Ruling | None) -> str:
    if ruling is None:
        return f"{review.case.key} goes back for one more blind label."
    if ruling.is_question:
        return f"{review.case.key} has no verdict until {ruling.owner} answers the question."
    if ruling.band is not None:
        return f"Ruled {review.case.key} {review.rubric.spec.name_of(ruling.band)}."
    return f"{'Excluded' if ruling.action == Action.EXCLUDE else 'Reopened'} {review.case.key}."


@transaction.atomic
def rule(
    review: CaseReview,
    lead: User | None,
    *,
    band: str,
    cause: str,
    reason: str,
    owner: str = "",
    seen: str = "",
) -> Ruling:
    """Give the final band. With the cause `product` it waits, out of gold, for an answer."""
    if cause not in Cause.values:
        raise Refused(f"Choose the cause: {', '.join(Cause.values)}.")
    if not band and cause != Cause.PRODUCT:
        raise Refused("Choose the final band.")
    if len(owner) > 254:
        raise Refused("An owner's name has at most 254 characters.")
    position = review.rubric.spec.band_for(band) if band else None
    _lock_unruled(review, seen)
    owner = (owner.strip() or str(lead or "the operator")) if cause == Cause.PRODUCT else ""
    ruling = append(review, lead, Action.RULE, reason, band=position, cause=cause, owner=owner)
    _record(review, lead, "ruled")
    return ruling


@transaction.atomic
def exclude(review: CaseReview, lead: User | None, *, reason: str, seen: str = "") -> Ruling:
    _lock_unruled(review, seen)
    _record(review, lead, "excluded a case")
    return append(review, lead, Action.EXCLUDE, reason)


@transaction.atomic
def ask_for_another_label(review: CaseReview, lead: User | None, *, seen: str = "") -> None:
    _lock_unruled(review, seen)
    expose_to_reviews(lead, [review])
    adjusting.add_slot(review)
    _record(review, lead, "asked for one more label")


@transaction.atomic
def answer(
    review: CaseReview, lead: User | None, *, band: str, reason: str, seen: str = ""
) -> Ruling:
    """Record the product decision that a question waited for, and the band that follows."""
    position = review.rubric.spec.band_for(band)
    _lock(review, seen)
    question = review.rulings.filter(number=review.current_ruling).first()
    if not (question and question.is_question):
        raise Conflict("This case has no open product question.")
    _record(review, lead, "answered a product question")
    return append(
        review,
        lead,
        Action.ANSWER,
        reason,
        band=position,
        cause=Cause.PRODUCT,
        owner=question.owner,
    )


@transaction.atomic
def reopen(review: CaseReview, lead: User | None, *, reason: str, seen: str = "") -> Ruling:
    _lock(review, seen)
    if not review.current_ruling:
        raise Conflict("No ruling stands on this case.")
    _record(review, lead, "reopened a ruling")
    return append(review, lead, Action.REOPEN, reason)


DECISIONS: dict[str, tuple[Callable[..., Ruling | None], tuple[str, ...]]] = {
    "rule": (rule, ("band", "cause", "reason", "owner")),
    "exclude": (exclude, ("reason",)),
    "another-label": (ask_for_another_label, ()),
    "answer": (answer, ("band", "reason")),
    "reopen": (reopen, ("reason",)),
}


def _lock(review: CaseReview, seen: str) -> None:
    lock_project(review.project)
    # Lock the case under every rubric, because asking for one more label changes them all.
    case_reviews.lock(CaseReview.objects.filter(case=review.case_id))
    review.refresh_from_db()
    if seen and seen != stamp(review, review.rulings.count()):
        raise Conflict("A label or ruling on this case changed while you read it. Look again.")


def _lock_unruled(review: CaseReview, seen: str) -> None:
    _lock(review, seen)
    if review.current_ruling:
        raise Conflict("Someone has ruled on this case already. Reopen that ruling to change it.")
    if not review.complete:
        raise Conflict("This case is waiting for more labels.")


def append(
    review: CaseReview, lead: User | None, action: str, reason: str, **decision: Any
) -> Ruling:
    """Add to a locked case review's history, and make it the current ruling."""
    if not reason.strip():
        raise Refused("Give the reason: the reviewers and your future self will read it.")
    if len(reason) > LONGEST_NOTE:
        raise Refused(f"A reason has at most {LONGEST_NOTE:,} characters.")
    is_erased = Case.objects.filter(pk=review.case_id, erased_at__isnull=False).exists()
    ruling = review.rulings.create(
        number=review.rulings.count() + 1,
        action=action,
        reason=ERASED if is_erased else reason.strip().replace("\r\n", "\n"),
        lead=lead,
        lead_labelled=bool(lead and review.labels.filter(reviewer__name=lead.email).exists()),
        revision=review.revision,
        lowest=review.lowest,
        highest=review.highest,
        **decision,
    )
    case_reviews.store([review], current_ruling=0 if action == Action.REOPEN else ruling.number)
    if review.complete:
        expose_to_reviews(lead, [review])
    return ruling


def _record(review: CaseReview, lead: User | None, action: str) -> None:
    detail = f"{review.case.key} under {review.rubric.latest_wording()}"
    audit.record(review.project, lead, action, detail)
