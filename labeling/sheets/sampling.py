"""What sheets mean for a round's random sample."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from labeling.models.rounds import Assignment
from labeling.models.sheets import SheetRow

ByRound = defaultdict[int | None, set[int]]  # cases, by their round's id
UNLABELLED = ~Q(assignment__state=Assignment.State.DONE)


def passed_over(project_id: int) -> Iterable[int]:
    """The cases that came back without a label, in any round."""
    return _returned(project_id).filter(UNLABELLED).values_list("assignment__case", flat=True)


def reached_on_sheets(project_id: int) -> ByRound:
    """The cases on sheets that have come back, unless a colleague has yet to reach them.

    A sheet's reader sees all its cases and picks, so those that they labelled are no random sample.
    """
    return _by_round(_returned(project_id).filter(UNLABELLED | Q(sheet__round__reviewers=1)))


def only_sent(project_id: int) -> ByRound:
    """The cases that nobody has been given but on a sheet that is not back.

    Nobody picked them by what they say, so a sample stays random without them.
    """
    same = {"round": OuterRef("sheet__round"), "case": OuterRef("assignment__case")}
    others = Assignment.objects.filter(**same).exclude(pk=OuterRef("assignment"))
    rows = SheetRow.objects.filter(
        ~Exists(others),
        assignment__changed_at__lte=Coalesce("sheet__cancelled_at", "sheet__created_at"),
        sheet__round__project=project_id,
        sheet__returned_at=None,
        given_before=False,
    )
    return _by_round(rows.filter(UNLABELLED))


def _returned(project_id: int) -> QuerySet[SheetRow]:
    rows = SheetRow.objects.filter(sheet__round__project=project_id)
    return rows.filter(sheet__returned_at__isnull=False)


def _by_round(rows: QuerySet[SheetRow]) -> ByRound:
    found = ByRound(set)
    for round_id, case_id in rows.values_list("sheet__round", "assignment__case"):
        found[round_id].add(case_id)
    return found
