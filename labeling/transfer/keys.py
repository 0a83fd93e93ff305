"""Finding the cases that a file's rows name."""

from collections.abc import Sequence
from typing import Protocol

from django.db.models import Q

from accounts.models import Project
from accounts.refusals import Refused


class NamesACase(Protocol):
    @property
    def where(self) -> str: ...

    @property
    def case(self) -> str: ...


def case_ids(project: Project, rows: Sequence[NamesACase]) -> dict[str, int]:
    """Primary keys by the ids that users know, for one chunk of rows."""
    ids = dict(project.cases.filter(key__in={row.case for row in rows}).values_list("key", "pk"))
    for row in rows:
        if row.case not in ids:
            raise Refused(f"{row.where}: {_no_such_case(project, row.case)}.")
    return ids


def _no_such_case(project: Project, key: str) -> str:
    """The cause, with the likely slip: a batch left off, or zeros that a spreadsheet dropped."""
    near = Q(key__iexact=key) | Q(key__endswith=f"/{key}")
    if key.isascii() and key.isdigit():
        near |= Q(key__regex=f"^0+{key}$")
    meant = project.cases.filter(near).values_list("key", flat=True).first()
    advice = f"There is one called {meant}" if meant else "Import the cases first"
    return f"{project.slug} has no case {key}. {advice}"
