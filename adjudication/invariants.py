"""What must be true of rulings."""

from collections.abc import Iterator

from django.db.models import Count, F, Max, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from adjudication.models import Ruling
from labeling.invariants import place
from labeling.models.labels import CaseReview
from labeling.models.rubrics import Rubric


def problems() -> Iterator[str]:
    runs = Ruling.objects.values_list("review").annotate(n=Count("id"), last=Max("number"))
    for review in CaseReview.objects.filter(pk__in=[row[0] for row in runs.exclude(n=F("last"))]):
        yield f"{place(review)} has lost a ruling"
    history = Ruling.objects.filter(review=OuterRef("pk")).order_by("-number")
    ends = CaseReview.objects.annotate(
        last=Coalesce(Subquery(history.values("number")[:1]), 0),
        action=Subquery(history.values("action")[:1]),
    )
    reopened = Q(action=Ruling.Action.REOPEN, last__gt=0)
    for review in ends.filter(
        (reopened & ~Q(current_ruling=0)) | (~reopened & ~Q(current_ruling=F("last")))
    ):
        yield f"{place(review)} does not stand on its latest ruling"
    for rubric in Rubric.objects.all():
        for ruling in Ruling.objects.filter(
            review__rubric=rubric, band__gte=len(rubric.spec.bands)
        ):
            yield f"{place(ruling.review)} has a ruling that is no band of its rubric"
