"""Stored totals, for pages that would otherwise count a million rows.

Change a total in the transaction that changes what it counts. A total is the sum of its rows. Each
change inserts a row, so writers never wait for each other here. Now and then a writer merges them.
"""

from collections import Counter
from collections.abc import Mapping
from itertools import groupby

from django.db import transaction
from django.db.models import QuerySet, Sum

from labeling.models.tallies import Tally

CASES = "cases"
MERGE_EVERY = 100  # rows inserted


def reviews(version_id: int, stage: str) -> str:
    return f"sheets/{version_id}/{stage}"


def wanted(round_id: int) -> str:
    """Slots that are open or filled."""
    return f"round/{round_id}/wanted"


def cancelled(round_id: int) -> str:
    return f"round/{round_id}/cancelled"


def filled(round_id: int) -> str:
    return f"round/{round_id}/filled"


def done(round_id: int, user_id: int) -> str:
    return f"done/{user_id}/{round_id}"


def add(project_id: int, changes: Mapping[str, int]) -> None:
    rows = Tally.objects.bulk_create(
        Tally(project_id=project_id, name=name, count=change)
        for name, change in changes.items()
        if change
    )
    if any(row.pk % MERGE_EVERY == 0 for row in rows):
        _merge(project_id)


@transaction.atomic(savepoint=False)
def _merge(project_id: int) -> None:
    """Leave one row for each total, apart from rows that another writer is merging."""
    unlocked = Tally.objects.filter(project=project_id).select_for_update(skip_locked=True)
    for _, rows in groupby(unlocked.order_by("name", "pk"), key=lambda row: row.name):
        first, *rest = rows
        if rest:
            first.count += sum(row.count for row in rest)
            first.save(update_fields=["count"])
            Tally.objects.filter(pk__in=[row.pk for row in rest]).delete()


def read(project_id: int) -> Counter[str]:
    return _summed(Tally.objects.filter(project=project_id))


def some(project_id: int, names: list[str]) -> Counter[str]:
    """Reads only these totals, since a project has one for each person in each round."""
    return _summed(Tally.objects.filter(project=project_id, name__in=names))


def _summed(rows: QuerySet[Tally]) -> Counter[str]:
    return Counter(dict(rows.values_list("name").annotate(Sum("count"))))
