"""The lists that a lead works through, a page at a time whatever their length."""

import re
from collections import Counter
from operator import itemgetter
from typing import NamedTuple

from django.db.models import QuerySet

from accounts.models import Project
from accounts.refusals import Refused
from adjudication.gold import questions
from labeling import tallies
from labeling.models.labels import Dispute, Sheet
from labeling.models.rubrics import Rubric
from labeling.ordering import in_order

LISTS = {
    "open": "To rule on",
    "questions": "Product questions",
    "ruled": "Ruled",
    "agreed": "Agreed",
}
PAGE_SIZE = 50
STAGES = ("blocking", "minor", "ruled", "agreed")


class Page(NamedTuple):
    sheets: list[Sheet]
    next: str | None  # the cursor for the page after


def read_page(
    project: Project,
    show: str = "open",
    *,
    rubric: Rubric | None = None,
    cursor: str = "",
    size: int = PAGE_SIZE,
) -> Page:
    place = re.fullmatch(r"([01])\.([0-9]{1,18})", cursor or "0.0")
    if place is None:
        raise Refused("That cursor is not one that this list gave out.")
    first, after = int(place[1]), int(place[2])
    found: list[tuple[int, Sheet]] = []
    for number, lane in list(enumerate(_lanes(project, show)))[first:]:
        rows = lane.filter(pk__gt=after if number == first else 0)
        rows = rows.filter(rubric=rubric.basis_id) if rubric else rows
        rows = rows.prefetch_related("case", "rubric")
        found += [(number, sheet) for sheet in rows[: size + 1 - len(found)]]
    more = f"{found[size - 1][0]}.{found[size - 1][1].pk}" if len(found) > size else None
    return Page([sheet for _, sheet in found[:size]], more)


def _lanes(project: Project, show: str) -> list[QuerySet[Sheet]]:
    sheets = in_order(Sheet, project)
    unruled = sheets.filter(standing=0)
    match show:
        case "open":
            return [unruled.filter(dispute=kind) for kind in (Dispute.BLOCKING, Dispute.MINOR)]
        case "questions":
            return [sheets.filter(pk__in=questions().values("sheet"))]
        case "ruled":
            return [sheets.filter(standing__gt=0)]
        case "agreed":
            return [unruled.filter(dispute=Dispute.NONE, complete=True)]
    raise Refused(f"There is no list {show!r}. The lists: {', '.join(LISTS)}.")


def following(project: Project, sheet_id: int, dispute: int) -> Sheet | None:
    """The next open dispute of the same kind as this one, or else the first that is left."""
    blocking, minor = (lane.exclude(pk=sheet_id) for lane in _lanes(project, "open"))
    if dispute == Dispute.MINOR:
        order = [minor.filter(pk__gt=sheet_id), blocking, minor]
    else:
        order = [blocking.filter(pk__gt=sheet_id), blocking, minor]
    return next(filter(None, (lane.first() for lane in order)), None)


def counts(project: Project, totals: Counter[str]) -> dict[str, int]:
    bases = list(project.rubrics.filter(rewords=None).values_list("pk", flat=True))
    found = {
        stage: sum(totals[tallies.sheets(basis, stage)] for basis in bases) for stage in STAGES
    }
    asked = questions().filter(sheet__project=project).count()
    return found | {"open": found["blocking"] + found["minor"], "questions": asked}


def most_complete(project: Project, totals: Counter[str]) -> tuple[int, str]:
    """The most cases complete under one rubric version, and its name if others have some too."""
    found = [
        (sum(totals[tallies.sheets(rubric.pk, stage)] for stage in STAGES), str(rubric))
        for rubric in project.rubrics.filter(rewords=None).defer("definition").order_by("-id")
    ]
    count, name = max(found, key=itemgetter(0), default=(0, ""))
    return count, name if sum(each for each, _ in found) > count else ""


def with_blocking_disputes(project: Project, totals: Counter[str]) -> list[str]:
    """The rubric versions that have any."""
    bases = project.rubrics.filter(rewords=None).order_by("slug", "version")
    return [str(rubric) for rubric in bases if totals[tallies.sheets(rubric.pk, "blocking")]]
