"""Settling cases in bulk: disputes by the reviewers' majority, and lone labels as they are."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from statistics import median_low

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from adjudication.gold import blocking_disputes, current_rulings
from adjudication.models import Ruling
from adjudication.rulings import append
from goldsmith_core.bulk import in_turns
from goldsmith_core.chunks import chunks
from goldsmith_core.plurals import counted
from labeling.models.labels import CaseReview, Label, person_behind
from labeling.models.rubrics import Rubric
from labeling.review import case_reviews
from labeling.review.answers import current_labels
from labeling.rubrics.spec import RubricSpec


@dataclass
class Settled:
    settled: int
    open: int


def settled_in_words(done: Settled, how: str) -> str:
    """`how` is a key of WAYS."""
    if how == "single":
        return f"Took one person's label as final on {counted(done.settled, 'case')}."
    return f"Settled {done.settled:,} by majority. Blocking disputes left: {done.open:,}."


def with_a_lone_import(rubric: Rubric) -> QuerySet[CaseReview]:
    """The cases that `settle_single` would take. None has a label from the desk."""
    at_the_desk = Label.objects.filter(review=OuterRef("pk"), assignment__isnull=False)
    return CaseReview.objects.filter(
        ~Exists(at_the_desk),
        rubric=rubric.labels_version_id,
        revision__gt=0,
        complete=False,
        waiting=False,
        current_ruling=0,
    )


def settle_single(
    rubric: Rubric, lead: User | None, cases: Collection[int] | None = None
) -> Settled:
    """Take each lone imported label as gold, unless its case waits in a round.

    `cases` limits it to those ids.
    """
    settled, lone = 0, with_a_lone_import(rubric)
    for chunk in _in_chunks(lone, cases):
        with transaction.atomic():
            lock_project(rubric.project)
            if locked := case_reviews.lock(lone.filter(pk__in=chunk)):
                case_reviews.store(locked, one_is_enough=True)
                case_reviews.refresh(locked)
                detail = f"{len(locked)} under {rubric}"
                audit.record(rubric.project, lead, "settled for single labels", detail)
        settled += len(locked)
    return Settled(settled, blocking_disputes(rubric).count())


def _in_chunks(reviews: QuerySet[CaseReview], cases: Collection[int] | None) -> Iterator[list[int]]:
    """The reviews' ids. Give each chunk a short transaction, so that reviewers can go on saving."""
    wanted = None if cases is None else set(cases)
    ids = (pk for pk, case in reviews.values_list("pk", "case") if wanted is None or case in wanted)
    yield from in_turns(chunks(sorted(ids)))


def majority_band(spec: RubricSpec, by_author: Mapping[str, int]) -> int | None:
    """The lower median of the votes, if more than half of the people gave its verdict.

    A person has one vote: the lower of their readings, or none if those differ on the verdict.
    """
    readings = defaultdict(list)
    for author, band in by_author.items():
        readings[person_behind(author)].append(band)
    votes = [min(own) for own in readings.values() if len({*map(spec.acceptable, own)}) == 1]
    passes = sum(map(spec.acceptable, votes))
    return median_low(votes) if 2 * max(passes, len(votes) - passes) > len(readings) else None


def settle_by_majority(
    rubric: Rubric, lead: User | None, cases: Collection[int] | None = None
) -> Settled:
    """Settle the blocking disputes that have a majority verdict.

    `cases` limits it to those ids. Among them, it also settles afresh each case whose labels have
    changed since a majority settled it.
    """
    if cases is not None:
        _reopen_outdated_majorities(rubric, lead, cases)
    settled, blocking = 0, blocking_disputes(rubric)
    for chunk in _in_chunks(blocking, cases):
        with transaction.atomic():
            lock_project(rubric.project)
            if count := _settle(rubric, case_reviews.lock(blocking.filter(pk__in=chunk)), lead):
                audit.record(rubric.project, lead, "settled by majority", f"{count} under {rubric}")
        settled += count
    return Settled(settled, blocking.count())


def _reopen_outdated_majorities(rubric: Rubric, lead: User | None, cases: Collection[int]) -> None:
    majorities = current_rulings().filter(action=Ruling.Action.MAJORITY, review=OuterRef("pk"))
    outdated = CaseReview.objects.filter(
        Exists(majorities.exclude(revision=OuterRef("revision"))),
        rubric=rubric.labels_version_id,
        complete=True,
    )
    for chunk in _in_chunks(outdated, cases):
        with transaction.atomic():
            lock_project(rubric.project)
            locked = case_reviews.lock(outdated.filter(pk__in=chunk))
            for review in locked:
                append(review, lead, Ruling.Action.REOPEN, "Its labels have changed.")
            if locked:
                detail = f"{len(locked)} under {rubric}"
                audit.record(rubric.project, lead, "reopened majority rulings", detail)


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
        if (band := majority_band(rubric.spec, bands[review.pk])) is not None
    )
    for number in {ruling.number for ruling in rulings}:
        case_reviews.store([r.review for r in rulings if r.number == number], current_ruling=number)
    return len(rulings)


WAYS = {"majority": settle_by_majority, "single": settle_single}
