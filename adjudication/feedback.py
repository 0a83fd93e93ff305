"""A reviewer's own settled cases against gold. It names nobody else, and nobody else sees it."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet
from typing_extensions import TypedDict

from accounts.models import Member
from adjudication.gold import current_rulings, gold_of
from adjudication.models import QUESTION
from labeling.cases.content import Content, shown
from labeling.models.labels import CaseReview, Dispute, Exposure, Label
from labeling.review.answers import current_labels
from labeling.review.exposure import expose_to_reviews


class GoldBand(TypedDict):
    acceptable: bool
    band: str | None


class LabelFeedback(TypedDict):
    case: Content
    rubric: str
    version: int
    band: str | None
    note: str
    gold: GoldBand
    settled: str
    differs: bool
    cause: str
    reason: str


def settled_labels(member: Member, *, differing: bool = False) -> QuerySet[Label]:
    """The member's last label on each case that has gold, or only where a ruling differs."""
    theirs = CaseReview.objects.filter(
        # Their own label as gold would teach nothing, and show which cases get no second label.
        Q(single=False) | Q(current_ruling__gt=0),
        project=member.project_id,
        complete=True,
        labels__reviewer__name=member.user.email,
    )
    # Expose them to every complete case: one that is missing from the list must be in dispute.
    known = Exposure.objects.filter(case=OuterRef("case"), rubric=OuterRef("rubric"))
    unseen = theirs.filter(~Exists(known.filter(user=member.user)))
    expose_to_reviews(member.user, unseen.only("case", "rubric").iterator())
    with_gold = current_rulings().exclude(band=None).exclude(QUESTION)
    own = current_labels(theirs).filter(reviewer__name=member.user.email)
    if differing:
        other_band = with_gold.filter(review=OuterRef("review")).exclude(band=OuterRef("band"))
        own = own.filter(Exists(other_band))
    else:
        agreed = Q(review__current_ruling=0) & ~Q(review__dispute=Dispute.BLOCKING)
        own = own.filter(agreed | Exists(with_gold.filter(review=OuterRef("review"))))
    return own.prefetch_related("review__case", "review__rubric", "rubric").order_by("-id")


def describe_feedback(labels: Sequence[Label]) -> list[LabelFeedback]:
    rulings = current_rulings().filter(review__in=[label.review_id for label in labels])
    current_ruling = {ruling.review_id: ruling for ruling in rulings}
    rows: list[LabelFeedback] = []
    for label in labels:
        spec = label.review.rubric.spec
        if gold := gold_of(label.review, current_ruling.get(label.review_id)):
            differs = gold.band is not None and gold.band != label.band
            rows.append(
                {
                    "case": shown(label.review.case.content, spec.fields),
                    "rubric": spec.id,
                    "version": label.rubric.version,
                    "band": spec.name_of(label.band),
                    "note": label.note,
                    "gold": {"acceptable": gold.acceptable, "band": spec.name_of(gold.band)},
                    "settled": gold.settled,
                    "differs": differs,
                    # Shown only to those who differ, or it would reveal that a colleague slipped.
                    "cause": gold.cause if differs else "",
                    "reason": gold.reason,
                }
            )
    return rows
