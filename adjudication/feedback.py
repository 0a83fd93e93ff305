"""A reviewer's own settled cases against gold. It names nobody else, and nobody else sees it."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Member
from adjudication.gold import gold_of, standing_rulings
from adjudication.models import QUESTION
from labeling.answers import current_labels
from labeling.content import shown
from labeling.exposure import expose_to_sheets
from labeling.models.labels import Dispute, Exposure, Label, Sheet


def settled_labels(member: Member, *, differing: bool = False) -> QuerySet[Label]:
    """The member's last label on each case that has gold, or only where a ruling differs."""
    theirs = Sheet.objects.filter(
        project=member.project_id, complete=True, labels__reviewer__name=member.user.email
    )
    # All of them: a complete case that is missing from the list is one in dispute.
    known = Exposure.objects.filter(case=OuterRef("case"), rubric=OuterRef("rubric"))
    unseen = theirs.filter(~Exists(known.filter(user=member.user)))
    expose_to_sheets(member.user, unseen.only("case", "rubric").iterator())
    with_gold = standing_rulings().exclude(band=None).exclude(QUESTION)
    own = current_labels(theirs).filter(reviewer__name=member.user.email)
    if differing:
        other_band = with_gold.filter(sheet=OuterRef("sheet")).exclude(band=OuterRef("band"))
        own = own.filter(Exists(other_band))
    else:
        agreed = Q(sheet__standing=0) & ~Q(sheet__dispute=Dispute.BLOCKING)
        own = own.filter(agreed | Exists(with_gold.filter(sheet=OuterRef("sheet"))))
    return own.prefetch_related("sheet__case", "sheet__rubric", "rubric").order_by("-id")


def describe_feedback(labels: Sequence[Label]) -> list[dict[str, Any]]:
    rulings = standing_rulings().filter(sheet__in=[label.sheet_id for label in labels])
    standing = {ruling.sheet_id: ruling for ruling in rulings}
    rows = []
    for label in labels:
        spec = label.sheet.rubric.spec
        if gold := gold_of(label.sheet, standing.get(label.sheet_id)):
            differs = gold.band is not None and gold.band != label.band
            rows.append(
                {
                    "case": shown(label.sheet.case.content, spec.fields),
                    "rubric": spec.id,
                    "version": label.rubric.version,
                    "band": spec.name_of(label.band),
                    "note": label.note,
                    "gold": {"acceptable": gold.acceptable, "band": spec.name_of(gold.band)},
                    "settled": gold.settled,
                    "differs": differs,
                    # A colleague's slip is their own business, and one blank cause would name it.
                    "cause": gold.cause if differs else "",
                    "reason": gold.reason,
                }
            )
    return rows
