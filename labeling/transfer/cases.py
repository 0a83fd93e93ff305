"""Importing cases: all or nothing, and never changing one that is there."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from accounts import audit, prepared
from accounts.models import Project, User
from accounts.plurals import counted
from accounts.projects import lock_project
from accounts.refusals import Refused
from labeling import bulk, tallies
from labeling.content import lacking
from labeling.files.cases import CaseRow, read_cases
from labeling.files.limits import NAME_CHARACTERS
from labeling.files.source import Source
from labeling.models.cases import Batch, Case, Split
from labeling.models.rubrics import Rubric
from labeling.rubrics import latest_rubrics
from labeling.transfer.outcome import Imported
from labeling.transfer.splits import Splitter

STORED = ("project", "batch", "key", "content", "digest", "slices", "group", "split")
_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
BATCH_NAME = re.compile(r"\w[\w .-]{0,59}")


@transaction.atomic
def import_cases(
    project: Project,
    source: Source,
    actor: User | None = None,
    *,
    batch: str = "",
    monitor: bool = False,
) -> Imported:
    """Add the file's new cases. In a named batch, each id becomes `batch/id`."""
    if batch and not BATCH_NAME.fullmatch(batch):
        raise Refused(
            f"{batch!r} cannot name a batch: use up to 60 letters, digits, spaces, dots, - and _."
        )
    lock_project(project)
    intake = _Intake(project, batch)
    rows = read_cases(source)
    for chunk in bulk.growing(_placed(rows, batch, monitor) if batch or monitor else rows, Case):
        intake.take(chunk)
    if intake.added:
        tallies.add(project.pk, {tallies.CASES: intake.added})
        detail = counted(intake.added, "case") + (f" as the batch {batch}" if batch else "")
        audit.record(project, actor, "imported cases", detail)
    return Imported(intake.added, intake.unchanged, intake.notices())


class _Known(NamedTuple):
    digest: str
    slices: dict[str, str]
    group: str
    split: str | None


@prepared.select
def _with_ids(project_id: int, keys: list[str]) -> QuerySet[Case, Any]:
    return Case.objects.filter(project=project_id, key__in=keys).values_list("key", *_Known._fields)


class _Intake:
    def __init__(self, project: Project, batch_name: str) -> None:
        self.project, self.batch_name = project, batch_name
        self.rubrics = latest_rubrics(project)
        self.splitter = Splitter(project)
        self.added = self.unchanged = self.differing = 0
        self.first_differing = ""
        # In a project's first import, only an id that the file repeats needs looking up.
        self.met: set[int] | None = None if project.cases.exists() else set()

    @cached_property
    def batch(self) -> Batch:
        return self.project.batches.get_or_create(name=self.batch_name)[0]

    def take(self, rows: list[CaseRow]) -> None:
        new = list(self._new(rows))
        if new:
            ids = (self.project.pk, self.batch.pk)
            # Made as they are sent, while PostgreSQL stores the ones before.
            stored = (
                (*ids, r.key, _JSON(r.content), r.digest, _JSON(r.slices), r.group, split)
                for r, split in zip(new, self.splitter.split(new), strict=True)
            )
            bulk.insert(Case, STORED, stored)
        self.added += len(new)
        self.unchanged += len(rows) - len(new)

    def notices(self) -> list[str]:
        differing = self.differing and (
            f"{counted(self.differing, 'row')} gave other slices, another group or another split "
            f"for a case that is already here, first {self.first_differing}. A case never "
            "changes: to keep both, give the row its own id or import it as a new batch."
        )
        return [notice for notice in (self.splitter.too_few_groups(), differing) if notice]

    def _new(self, rows: list[CaseRow]) -> Iterator[CaseRow]:
        stored = _with_ids(self.project.pk, self._perhaps_stored([row.key for row in rows]))
        known = {key: _Known(*rest) for key, *rest in stored}
        for row in rows:
            if row.key in known:
                self._compare(row, known[row.key])
            else:
                _check_fields(row, self.rubrics)
                known[row.key] = _Known(row.digest, row.slices, row.group, row.split)
                yield row

    def _perhaps_stored(self, keys: list[str]) -> list[str]:
        if self.met is None:
            return keys
        repeated = [key for key in keys if hash(key) in self.met]
        self.met.update(map(hash, keys))
        return repeated

    def _compare(self, row: CaseRow, known: _Known) -> None:
        if row.digest != known.digest:
            raise Refused(
                f"{row.where}: the id {row.key} already belongs to a case with other content, in "
                "the project or earlier in this file. A case never changes: import the file as a "
                "new batch, or give the row its own id."
            )
        if known != (row.digest, row.slices, row.group, row.split or known.split):
            self.differing += 1
            self.first_differing = self.first_differing or row.where


def _placed(rows: Iterator[CaseRow], batch: str, monitor: bool) -> Iterator[CaseRow]:
    prefix = f"{batch}/" if batch else ""
    for row in rows:
        key = prefix + row.key.removeprefix(prefix)  # an export's ids have it already
        if len(key) > NAME_CHARACTERS:
            raise Refused(f"{row.where}: {prefix}id is longer than {NAME_CHARACTERS} characters.")
        yield row._replace(key=key, split=Split.MONITOR if monitor else row.split)


def _check_fields(row: CaseRow, rubrics: Sequence[Rubric]) -> None:
    """A case that fits no rubric could be neither labelled nor judged, nor mended afterwards."""
    if rubrics and all(lacking(row.content, rubric.spec.fields) for rubric in rubrics):
        gaps = {rubric.slug: lacking(row.content, rubric.spec.fields) for rubric in rubrics}
        slug, fields = min(gaps.items(), key=lambda gap: len(gap[1]))
        others = f" Its other columns are {', '.join(row.slices)[:200]}." if row.slices else ""
        raise Refused(f"{row.where}: no {' or '.join(fields)}, which rubric {slug} needs.{others}")
