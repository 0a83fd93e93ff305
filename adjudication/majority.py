"""Settling blocking disputes in bulk, by the reviewers' majority."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median_low

from django.db import transaction
from django.db.models import Count

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from adjudication.gold import blocking_disputes
from adjudication.models import Ruling
from goldsmith_core.bulk import in_turns
from goldsmith_core.chunks import chunks
from labeling.models.labels import CaseReview
from labeling.models.rubrics import Rubric
from labeling.review import case_reviews
from labeling.review.answers import current_labels
from labeling.rubrics.spec import RubricSpec


@dataclass
class Settled:
    settled: int
    open: int

    def __str__(self) -> str:
        return f"Settled {self.settled:,} by majority. Blocking disputes left: {self.open:,}."


def majority_band(spec: RubricSpec, bands: list[int]) -> int | None:
    """The lower median, which lies on the majority's side whenever there is a majority."""
    passes = sum(spec.acceptable(band) for band in bands)
    return None if 2 * passes == len(bands) else median_low(bands)


def settle_by_majority(rubric: Rubric, lead: User | None) -> Settled:
    """Takes one short transaction for each 900 disputes, so that reviewers can go on saving."""
    settled, blocking = 0, blocking_disputes(rubric)
    for chunk in in_turns(chunks(sorted(blocking.values_list("pk", flat=True)))):
        with transaction.atomic():
            lock_project(rubric.project)
            if count := _settle(rubric, case_reviews.lock(blocking.filter(pk__in=chunk)), lead):
                audit.record(rubric.project, lead, "settled by majority", f"{count} under {rubric}")
        settled += count
    return Settled(settled, blocking.count())


def _settle(rubric: Rubric, disputed: list[CaseReview], lead: User | None) -> int:
    bands: dict[int, dict[str, int]] = defaultdict(dict)
    for review_id, name, given in current_labels(disputed).values_list(
        "review", "reviewer__name", "band"
    ):
        bands[review_id][name] = given
    history = Ruling.objects.filter(review__in=disputed).values_list("review").annotate(Count("id"))
    earlier = dict(history)
    rulings = Ruling.objects.bulk_create(
        Ruling(
            review=review,
            number=earlier.get(review.pk, 0) + 1,
            action=Ruling.Action.MAJORITY,
            band=band,
            lead=lead,
            lead_labelled=bool(lead and lead.email in bands[review.pk]),
            revision=review.revision,
            lowest=review.lowest,
            highest=review.highest,
        )
        for review in disputed
        if (band := majority_band(rubric.spec, list(bands[review.pk].values()))) is not None
    )
    for number in {ruling.number for ruling in rulings}:
        case_reviews.store([r.review for r in rulings if r.number == number], current_ruling=number)
    return len(rulings)
