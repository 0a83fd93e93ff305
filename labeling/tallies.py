"""Stored totals, for pages that would otherwise count a million rows.

Change a total in the transaction that changes what it counts. A total is the sum of one or more
rows. A writer adds to any row that nobody has locked, or else inserts a new one, so writers never
wait for each other here.
"""

from collections import Counter
from collections.abc import Mapping

from django.db import transaction
from django.db.models import F, QuerySet, Sum

from labeling.models.tallies import Tally

CASES = "cases"


def reviews(version_id: int, stage: str) -> str:
    return f"sheets/{version_id}/{stage}"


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
        if not change:
            continue
        rows = Tally.objects.filter(project=project_id, name=name)
        unlocked = rows.select_for_update(skip_locked=True).values("pk")[:1]
        if not Tally.objects.filter(pk=unlocked).update(count=F("count") + change):
            Tally.objects.create(project_id=project_id, name=name, count=change)


def read(project_id: int) -> Counter[str]:
    return _summed(Tally.objects.filter(project=project_id))


def some(project_id: int, names: list[str]) -> Counter[str]:
    """Reads only these totals, since a project has one for each person in each round."""
    return _summed(Tally.objects.filter(project=project_id, name__in=names))


def _summed(rows: QuerySet[Tally]) -> Counter[str]:
    return Counter(dict(rows.values_list("name").annotate(Sum("count"))))
