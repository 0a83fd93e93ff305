"""The tables that a project was given before, and which of them a new one looks like."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from accounts.models import Project
from exchange.assess.combined.reading import NO_LABELS
from exchange.assess.combined.table import CombinedTable
from exchange.files.cases import text_of
from exchange.files.labels import person_named
from exchange.models import TableImport
from goldsmith_core.chunks import chunks
from labeling.cases.content import Content
from labeling.models.cases import Case
from labeling.models.labels import Label


class StoredCase(NamedTuple):
    pk: int
    key: str
    digest: str
    group: str
    split: str
    slices: dict[str, str]
    is_removed: bool
    content: Content


class StoredLabel(NamedTuple):
    pk: int
    review: int
    case: int
    rubric: int  # the version that it was given under
    person: str
    band: int
    note: str
    sighted: bool


@dataclass(eq=False)
class EarlierTable:
    record: TableImport

    @property
    def name(self) -> str:
        return " and ".join(self.record.files)

    @property
    def came_unlabelled(self) -> bool:
        return f": {NO_LABELS}" in self.record.reading

    @cached_property
    def cases(self) -> list[StoredCase]:
        return stored_cases(self.record.cases)

    @cached_property
    def labels(self) -> list[StoredLabel]:
        """The oldest first, with those that a later version amended."""
        labels = Label.objects.filter(
            rubric__project=self.record.project_id, imported__in=self.record.label_imports
        )
        rows = labels.order_by("pk").values_list(
            "pk", "review", "review__case", "rubric", "reviewer__name", "band", "note", "blind"
        )
        return [
            StoredLabel(pk, review, case, rubric, person_named(name), band, note, blind is False)
            for pk, review, case, rubric, name, band, note, blind in rows.iterator()
        ]

    def has_the_name_of(self, table: CombinedTable) -> bool:
        names = {PurePath(source.name).stem for source in table.sources}
        return any(name in names or PurePath(name).stem in names for name in self.record.files)

    def answers_shared_with(self, table: CombinedTable) -> int:
        """How many answers both have. It is 0 if that is under half of the shorter one's."""
        own = {text_of(case.content) for case in self.cases}
        new = {text_of(case.content) for case in table.cases.values()}
        return len(own & new) * (2 * len(own & new) >= min(len(own), len(new)))


def current_tables(project: Project) -> list[EarlierTable]:
    """The newest first."""
    return list(map(EarlierTable, project.table_imports.filter(replaced_at=None).order_by("-pk")))


def stored_cases(ids: Iterable[int]) -> list[StoredCase]:
    """The oldest first, less erased ones."""
    names = ("pk", "key", "digest", "group", "split", "slices", "removed_at", "content")
    cases = Case.objects.filter(erased_at=None).order_by("pk").values_list(*names)
    return [
        StoredCase(*case, removed_at is not None, content)  # type: ignore[call-arg]
        for chunk in chunks(sorted(ids))
        for *case, removed_at, content in cases.filter(pk__in=chunk)
    ]
