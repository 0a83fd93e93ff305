"""Which cases a report reads. Monitor batches grow without end, so most of their cases are not.

A report reads every `tune` and held-out case, the monitor cases that people were given, and the
whole of any batch that it is about.
"""

from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Exists, Min, OuterRef, QuerySet, Subquery

from labeling.cases.content import lacking
from labeling.models.cases import SPLITS_OF_EVIDENCE, Batch, Case, Split
from labeling.models.labels import CaseReview
from labeling.models.rubrics import Rubric


class PlacedCase(NamedTuple):
    id: int
    batch: int
    split: str
    group: int  # the id of the first case in it


def ids_read(rubric: Rubric, batches: Collection[Batch]) -> QuerySet[Case, int]:
    """For use as a subquery."""
    evidence = rubric.project.cases.filter(split__in=SPLITS_OF_EVIDENCE)
    reviewed = CaseReview.objects.filter(rubric=rubric.labels_version_id).values("case")
    whole = Case.objects.filter(batch__in=batches).values("pk")
    return evidence.values_list("pk", flat=True).union(reviewed, whole, all=True)


def placed_cases(rubric: Rubric, batches: Collection[Batch]) -> list[PlacedCase]:
    """The oldest first."""
    cases = Case.objects.filter(pk__in=ids_read(rubric, batches)).order_by("pk")
    rows = list(cases.values_list("pk", "batch", "split", "group"))
    # A check records a group as its first case's id, so that case counts even if it is not read.
    last = max((pk for pk, _, split, _ in rows if split != Split.MONITOR), default=0)
    earlier = rubric.project.cases.filter(split=Split.MONITOR, pk__lt=last).values_list("group")
    first: dict[str, int] = dict(earlier.annotate(Min("pk")))
    for pk, _, _, group in rows:
        first[group] = min(first.get(group, pk), pk)
    return [PlacedCase(pk, batch, split, first[group]) for pk, batch, split, group in rows]


def with_cases_to_label(
    rubric: Rubric, batch_ids: Collection[int], besides: Collection[int]
) -> set[int]:
    """Which of these batches have a monitor case that could be in a round, and never was."""
    reviews = CaseReview.objects.filter(rubric=rubric.labels_version_id, case=OuterRef("pk"))
    left = Case.objects.filter(~Exists(reviews), split=Split.MONITOR, erased_at=None)

    def counts(pk: int, content: dict[str, object]) -> bool:
        return pk not in besides and not lacking(content, rubric.spec.required_fields)

    # The first such case nearly always settles it.
    batches = Batch.objects.filter(pk__in=batch_ids)
    firsts = batches.values(first=Subquery(left.filter(batch=OuterRef("pk")).values("pk")[:1]))
    return {
        batch
        for batch, pk, content in Case.objects.filter(pk__in=firsts)
        .values_list("batch", "pk", "content")
        .iterator()
        if counts(pk, content)
        or any(counts(*c) for c in left.filter(batch=batch).values_list("pk", "content").iterator())
    }
