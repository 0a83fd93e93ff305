"""Stored totals. Change one in the transaction that changes what it counts.

A writer adds to any part of the total that nobody has locked, or starts a new part. So writers
never wait for each other here, and a total has no more parts than it has had writers at once.
"""

from collections import Counter
from collections.abc import Mapping

from django.db import transaction
from django.db.models import BigIntegerField, ExpressionWrapper, F, QuerySet, Sum

from accounts import prepared
from labeling.models.tallies import Tally

CASES = "cases"


def reviews(version_id: int, stage: str) -> str:
    return f"sheets/{version_id}/{stage}"


def round_cases(round_id: int) -> str:
    return f"round/{round_id}/cases"


def wanted(round_id: int) -> str:
    """Slots that are open or filled."""
    return f"round/{round_id}/wanted"


def filled(round_id: int) -> str:
    return f"round/{round_id}/filled"


def done(round_id: int, user_id: int) -> str:
    return f"done/{user_id}/{round_id}"


@transaction.atomic(savepoint=False)
def add(project_id: int, changes: Mapping[str, int]) -> None:
    for name, change in changes.items():
        if change and not _add_to_a_free_part(project_id, name, change):
            Tally.objects.create(project_id=project_id, name=name, count=change)


@prepared.update
def _add_to_a_free_part(project_id: int, name: str, change: int) -> prepared.Change:
    parts = Tally.objects.filter(project=project_id, name=name)
    free = parts.select_for_update(skip_locked=True).values("pk")[:1]
    return Tally.objects.filter(pk=free), {
        "count": ExpressionWrapper(F("count") + change, BigIntegerField())
    }


def read(project_id: int) -> Counter[str]:
    parts = Tally.objects.filter(project=project_id)
    return Counter(dict(parts.values_list("name").annotate(Sum("count"))))


def some(project_id: int, names: list[str]) -> Counter[str]:
    """For a reviewer's pages: a project has a total for each person in each round."""
    return Counter(dict(_named(project_id, names)))


@prepared.select
def _named(project_id: int, names: list[str]) -> QuerySet[Tally, tuple[str, int]]:
    parts = Tally.objects.filter(project=project_id, name__in=names)
    return parts.values_list("name").annotate(Sum("count"))
