"""Finding the cases that a file's rows name."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from django.db.models import Q

from accounts.models import Project
from exchange.files.quotes import ANY, FIELDS, Quotes, fingerprint
from exchange.tables.source import Source
from goldsmith_core.bulk import within_size
from goldsmith_core.chunks import ROWS, chunks
from goldsmith_core.errors import Refused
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


def by_case(
    project: Project, rows: Iterable[Named], source: Source, things: str
) -> dict[int, list[Named]]:
    """Rows about an erased case are left out, or their notes would bring its text back."""
    erased = set(erased_cases(project.pk).values_list("pk", flat=True))
    grouped: dict[int, list[Named]] = {}
    for chunk in chunks(within_size(rows, things)):
        cases, rejected = _NamedCases(project, chunk), ""
        for row in chunk:
            if row.where == rejected:  # a row with several labels is listed once
                continue
            rejected = row.where
            with source.rejecting(row.where):
                case_id, rejected = cases.id_of(row, explain=source.found.rejected < 5), ""
                if case_id in erased:
                    source.found.skip(row.where, ABOUT_AN_ERASED_CASE)
                else:
                    grouped.setdefault(case_id, []).append(row)
    source.refuse_unusable()
    return grouped


def erased_contents(project: Project) -> set[str]:
    """The digests of erased cases, to recognise their text in a file under any id."""
    return set(erased_cases(project.pk).values_list("digest", flat=True))


def reported(case_ids: Collection[int], tell: Callable[[float], None]) -> Iterator[list[int]]:
    """Yields the ids in chunks, and reports the progress before each chunk."""
    for number, chunk in enumerate(chunks(case_ids)):
        tell(number * ROWS / len(case_ids))
        yield chunk


class _NamedCases:
    """The cases that one chunk of rows names."""

    def __init__(self, project: Project, rows: Sequence[NamesACase]) -> None:
        self.project = project
        keys = {key for row in rows for key in _spellings(row.case)}
        self.ids = dict(project.cases.filter(key__in=keys).values_list("key", "pk"))
        quoted = {key for row in rows if row.quotes for key in _spellings(row.case)}
        contents = project.cases.filter(key__in=quoted).values_list("key", "content")
        self.texts = {
            key: {field: fingerprint(content[field]) for field in FIELDS if field in content}
            for key, content in contents.iterator()
        }

    def id_of(self, row: NamesACase, *, explain: bool) -> int:
        key = next((key for key in _spellings(row.case) if key in self.ids), None)
        if key is None:
            briefly = f"{self.project.slug} has no case with that id"
            cause = _no_such_case(self.project, row.case) if explain else briefly
            raise Refused(f"{row.where}: {cause}.")
        if row.quotes:
            _check_quotes(row, self.texts[key])
        return self.ids[key]


def _spellings(key: str) -> list[str]:
    """pandas writes the id 7 as 7.0 in a column that has an empty cell."""
    return [key, key[:-2]] if key.endswith(".0") and key[:-2].isdigit() else [key]


def _check_quotes(row: NamesACase, texts: dict[str, int]) -> None:
    """A row that carries a case's text has to match the case that its id names."""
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
