"""Importing cases: all or nothing, and never changing one that is there."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from django.db import transaction

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from exchange.files.cases import CaseRow, read_cases
from exchange.files.outcome import Finish, Imported
from exchange.files.verdicts import are_numbers, value_key
from exchange.importing.lookup import ABOUT_AN_ERASED_CASE, erased_contents
from exchange.importing.splits import Splitter
from exchange.kept_readings import keep
from exchange.tables.limits import NAME_CHARACTERS
from exchange.tables.source import Source
from goldsmith_core import bulk
from goldsmith_core.chunks import chunks, chunks_by_size, read_ahead
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling import tallies
from labeling.cases.batches import Use, use_of
from labeling.cases.content import lacking
from labeling.cases.identity import key_in_batch
from labeling.models.cases import SPLITS_OF_EVIDENCE, Batch, Case, Split
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import latest_rubrics

_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def import_cases(
    project: Project,
    source: Source,
    actor: User | None = None,
    finish: Finish | None = None,
    *,
    batch: str = "",
    monitor: bool = False,
    experiment: bool = False,
    read: Callable[[Source], Iterable[CaseRow]] = read_cases,
) -> Imported:
    """Add the file's new cases. In a named batch, each id becomes `batch/id`."""
    use_of(project, batch, monitor=monitor, experiment=experiment)  # before a long file is read
    inform(source, project)
    in_file = _placed(bulk.within_size(read(source), "cases", weight=2), batch, source)
    with read_ahead(chunks_by_size(in_file, attrgetter("size"))) as parts, transaction.atomic():
        lock_project(project)
        use = use_of(project, batch, monitor=monitor, experiment=experiment)
        importer = _CaseImport(project, source, batch, experiment)
        erased = erased_contents(project)
        for part in parts:
            rows = _unerased(part, erased, source)
            if use != Use.CALIBRATE:
                rows = _as_monitor(rows, source, on_request=monitor or experiment)
            importer.add(list(rows))
        source.refuse_unusable()
        for shape, answers in source.found.to_keep.items():
            keep(project, shape, answers)
        done = Imported(importer.added, importer.unchanged, importer.notices())
        if done.added:
            importer.correct_splits()
            tallies.add(project.pk, {tallies.CASES: done.added})
            detail = counted(done.added, "case") + (f" as the batch {batch}" if batch else "")
            detail += ", an experiment" * importer.batch.experiment
            audit.record(project, actor, "imported cases", detail)
        if finish:
            finish(done)
    bulk.note_growth(done.added, Case)
    return done


def inform(source: Source, project: Project) -> None:
    """Give the reader what it needs of the project, as it cannot query the database."""
    source.kept = dict(project.kept_readings.values_list("shape", "answers"))
    specs = [rubric.spec for rubric in latest_rubrics(project)]
    source.needs = [spec.required_fields for spec in specs]
    names = (band.name for spec in specs for band in spec.bands)
    source.bands = {value_key(name) for name in names if not are_numbers([name])}


class _Known(NamedTuple):
    """Enough of a case to compare a row with."""

    digest: str
    metadata_hash: int  # a hash of its slices and group
    split: str | None

    @classmethod
    def of(cls, digest: str, slices: dict[str, str], group: str, split: str | None) -> "_Known":
        return cls(digest, hash((frozenset(slices.items()), group)), split)


class _CaseImport:
    def __init__(self, project: Project, source: Source, batch: str, experiment: bool) -> None:
        self.project, self.rubrics, self.source = project, latest_rubrics(project), source
        self.splitter = Splitter(project)
        self.batch_name, self.experiment = batch, experiment
        self.added = self.unchanged = self.differing = 0
        self.first_differing = ""

    @cached_property
    def batch(self) -> Batch:
        """Made only once there is a case to put in it."""
        defaults = {"experiment": self.experiment}
        return self.project.batches.get_or_create(name=self.batch_name, defaults=defaults)[0]

    def add(self, rows: list[CaseRow]) -> None:
        new = list(self._new(rows))
        columns = ("project", "batch", "key", "content", "digest", "slices", "group", "split")
        stored = (
            (row.key, _JSON(row.content), row.digest, _JSON(row.slices), row.group, split)
            for row, split in zip(new, self.splitter.split(new), strict=True)
        )
        bulk.insert(Case, columns, ((self.project.pk, self.batch.pk, *row) for row in stored))
        self.added += len(new)

    def correct_splits(self) -> None:
        """For the groups whose split the file gave only after some of their rows."""
        for split, groups in self.splitter.overruled.items():
            for chunk in chunks(groups):
                self.splitter.split_cases.filter(group__in=chunk).update(split=split)

    def notices(self) -> list[str]:
        differing = self.differing and (
            f"{counted(self.differing, 'row')} gave other slices, another group or another split "
            f"for a case that is already here, first {self.first_differing}. A case never "
            "changes: to keep both, give the row its own id or import it as a new batch."
        )
        return [notice for notice in (self.splitter.too_few_groups(), differing) if notice]

    def _new(self, rows: list[CaseRow]) -> Iterator[CaseRow]:
        cases = self.project.cases.filter(key__in=[row.key for row in rows])
        columns = cases.values_list("key", "digest", "slices", "group", "split")
        stored = {row[0]: _Known.of(*row[1:]) for row in columns}
        for row in rows:
            given = _Known.of(row.digest, row.slices, row.group, row.split)
            with self.source.rejecting(row.where):
                if known := stored.get(row.key):
                    self._compare(row, given, known)
                    self.unchanged += 1
                else:
                    _check_fields(row, self.rubrics)
                    stored[row.key] = given
                    yield row

    def _compare(self, row: CaseRow, given: _Known, known: _Known) -> None:
        if given.digest != known.digest:
            raise Refused(
                f"{row.where}: the id {row.key} already belongs to a case with other content, in "
                "the project or earlier in this file. A case never changes: import the file as a "
                "new batch, or give the row its own id."
            )
        if given.metadata_hash != known.metadata_hash or given.split not in (None, known.split):
            self.differing += 1
            self.first_differing = self.first_differing or row.where


def _unerased(rows: list[CaseRow], erased: set[str], source: Source) -> Iterator[CaseRow]:
    for row in rows:
        if row.digest in erased:
            source.found.skip(row.where, ABOUT_AN_ERASED_CASE)
        else:
            yield row


def _as_monitor(rows: Iterator[CaseRow], source: Source, *, on_request: bool) -> Iterator[CaseRow]:
    for row in rows:
        with source.rejecting(row.where):
            if not on_request and row.split in SPLITS_OF_EVIDENCE:
                raise Refused(f"{row.where}: a monitor batch takes no {row.split} case.")
            yield row._replace(split=Split.MONITOR.value)


def _placed(rows: Iterator[CaseRow], batch: str, source: Source) -> Iterator[CaseRow]:
    for row in rows:
        key = key_in_batch(batch, row.key)
        with source.rejecting(row.where):
            if len(key) > NAME_CHARACTERS:
                name = key_in_batch(batch, "id")
                raise Refused(f"{row.where}: {name} is longer than {NAME_CHARACTERS} characters.")
            yield row._replace(key=key)


def _check_fields(row: CaseRow, rubrics: Sequence[Rubric]) -> None:
    """Refuse a case that lacks a field of every rubric: it could never be labelled or judged."""
    if rubrics and all(lacking(row.content, rubric.spec.required_fields) for rubric in rubrics):
        gaps = {
            rubric.slug: lacking(row.content, rubric.spec.required_fields) for rubric in rubrics
        }
        slug, fields = min(gaps.items(), key=lambda gap: len(gap[1]))
        others = f" Its other columns are {', '.join(row.slices)[:200]}." if row.slices else ""
        raise Refused(f"{row.where}: no {' or '.join(fields)}, which rubric {slug} needs.{others}")
