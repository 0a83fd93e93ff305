"""Which split a table's new rows go to. Nothing ever moves from `tune` to held-out."""

from collections.abc import Collection, Iterator

from django.db.models import Q

from accounts.models import Project, User
from exchange.assess.combined.table import CombinedTable
from exchange.assess.projects import projects_of
from exchange.files.cases import CaseRow
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Refused
from labeling.models.cases import Case, Split

STATEMENT = "The new rows are a random sample, and nobody has compared them with a judge."


def can_be_held_out(
    project: Project, table: CombinedTable, new: dict[str, CaseRow], actor: User | None
) -> set[str]:
    """The ids of the new rows that no report has shown, here or in the actor's other projects."""
    if any(rater.agrees for each in table.reading.criteria for rater in each.people):
        raise Refused("These people saw the judge's verdict, so the rows cannot be held out.")
    shown = Case.objects.filter(project__in=projects_of(actor)).exclude(split=Split.HELD_OUT)
    in_tune = project.cases.filter(split=Split.TUNE)
    groups = set()
    for chunk in chunks(list(new.values()), 400):
        digests = {*shown.filter(digest__in=[row.digest for row in chunk]).values_list("digest")}
        groups |= {row.group for row in chunk if (row.digest,) in digests}
        same = in_tune.filter(group__in={row.group for row in chunk})
        groups.update(same.values_list("group", flat=True))
    return {key for key, row in new.items() if row.group not in groups}


def sealed_among(project: Project, rows: Collection[CaseRow]) -> Iterator[CaseRow]:
    """Those whose text or group the project has in the held-out split."""
    held_out = project.cases.filter(split=Split.HELD_OUT)
    for chunk in chunks(rows, 400):
        groups, digests = ({getattr(row, name) for row in chunk} for name in ("group", "digest"))
        same = held_out.filter(Q(group__in=groups) | Q(digest__in=digests))
        sealed = {text for pair in same.values_list("group", "digest") for text in pair}
        yield from (row for row in chunk if not sealed.isdisjoint((row.group, row.digest)))
