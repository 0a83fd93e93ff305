"""Finding the cases that a file's rows name."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from django.db.models import Q

from accounts.models import Project
from goldsmith_core.chunks import ROWS, chunks
from goldsmith_core.errors import Refused
from goldsmith_core.tables.source import Source
from labeling.files.quotes import ANY, FIELDS, Quotes, fingerprint
from labeling.models.cases import erased_cases

ABOUT_AN_ERASED_CASE = "about a case that was erased"
_WRONG_ID = (
    "The id may be another case's: Label Studio's CSV and JSON-MIN can put the task's number in "
    "its place, and its full JSON export does not."
)


class NamesACase(Protocol):
    @property
    def where(self) -> str: ...

    @property
    def case(self) -> str: ...

    @property
    def quotes(self) -> Quotes: ...


Named = TypeVar("Named", bound=NamesACase)


def read_by_case(
    project: Project, source: Source, read: Callable[[Source], Iterable[Named]]
) -> dict[int, list[Named]]:
    """The whole file, by the primary key of the case that each row names."""
    source.reading_share = 0.5
    return by_case(project, read(source), source)


def by_case(
    project: Project, rows: Iterable[Named], source: Source | None
) -> dict[int, list[Named]]:
    """Rows about an erased case are left out, or their notes would bring its text back."""
    erased = set(erased_cases(project.pk).values_list("pk", flat=True))
    grouped: dict[int, list[Named]] = {}
    for chunk in chunks(rows):
        ids = _case_ids(project, chunk)
        for row in chunk:
            if ids[row.case] not in erased:
                grouped.setdefault(ids[row.case], []).append(row)
            elif source:
                source.found.skip(row.where, ABOUT_AN_ERASED_CASE)
    return grouped


def erased_contents(project: Project) -> set[str]:
    """The digests of erased cases, to recognise their text in a file under any id."""
    return set(erased_cases(project.pk).values_list("digest", flat=True))


def reported(case_ids: Collection[int], tell: Callable[[float], None]) -> Iterator[list[int]]:
    """Yields the ids in chunks, and reports the progress before each chunk."""
    for number, chunk in enumerate(chunks(case_ids)):
        tell(number * ROWS / len(case_ids))
        yield chunk


def _case_ids(project: Project, rows: Sequence[NamesACase]) -> dict[str, int]:
    """Primary keys by the ids that users know, for one chunk of rows."""
    ids = dict(project.cases.filter(key__in={row.case for row in rows}).values_list("key", "pk"))
    for row in rows:
        if row.case not in ids:
            raise Refused(f"{row.where}: {_no_such_case(project, row.case)}.")
    _check_quotes(project, [row for row in rows if row.quotes])
    return ids


def _check_quotes(project: Project, rows: Sequence[NamesACase]) -> None:
    """A row that carries a case's text has to match the case that its id names."""
    cases = project.cases.filter(key__in={row.case for row in rows})
    stored = {
        key: {field: fingerprint(content[field]) for field in FIELDS if field in content}
        for key, content in cases.values_list("key", "content").iterator()
    }
    for row in rows:
        texts = stored[row.case]
        cells = [text for field, text in row.quotes if field == ANY]
        if cells and texts and set(cells).isdisjoint(texts.values()):
            raise Refused(f"{row.where}: no column has the text of case {row.case}. {_WRONG_ID}")
        for field, text in row.quotes:
            if texts.get(field, text) != text:
                raise Refused(
                    f"{row.where}: its {field} is not that of case {row.case}. {_WRONG_ID} If the "
                    f"ids are right, map the column that is read as {field} to ignore."
                )


def _no_such_case(project: Project, key: str) -> str:
    """The error, with the likely cause: a missing batch prefix, or lost leading zeros."""
    near = Q(key__iexact=key) | Q(key__endswith=f"/{key}")
    if key.isascii() and key.isdigit():
        near |= Q(key__regex=f"^0+{key}$")
    meant = project.cases.filter(near).values_list("key", flat=True).first()
    advice = f"There is one called {meant}" if meant else "Import the cases first"
    return f"{project.slug} has no case {key}. {advice}"
