"""Importing labels that were made elsewhere. It never touches or reveals one made at the desk."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.plurals import counted
from accounts.projects import lock_project
from accounts.refusals import Refused
from labeling import bulk, sheets
from labeling.exposure import expose
from labeling.files.labels import LabelRow, person_named, read_labels
from labeling.files.source import Source
from labeling.labels import LONGEST_NOTE
from labeling.models.labels import Label, LabelImport, Reviewer, Sheet
from labeling.models.rubrics import Rubric
from labeling.transfer.keys import case_ids
from labeling.transfer.outcome import Imported


class _Stored(NamedTuple):
    """A label, by its fields' names."""

    sheet: int
    reviewer: int
    rubric: int
    number: int
    band: int
    note: str
    blind: bool | None
    assignment: int | None
    imported: int | None


Histories = dict[tuple[int, int], list[_Stored]]  # by sheet and reviewer


@transaction.atomic
def import_labels(rubric: Rubric, source: Source, actor: User | None = None) -> Imported:
    """Add the file's labels. One that differs from an earlier import's is an amendment."""
    lock_project(rubric.project)
    intake = _Intake(rubric, actor)
    for rows in bulk.growing(read_labels(source, rubric.spec), Sheet, Label):
        intake.take(rows)
    done = Imported(intake.added, intake.rows - intake.added, list(intake.notices()))
    done.reviewers = {reviewer.name: count for reviewer, count in intake.counts.items()}
    if intake.added or intake.untold:
        intake.record.counts = {reviewer.pk: count for reviewer, count in intake.counts.items()}
        intake.record.save()
        done.label_import = intake.record.pk
        detail = f"{counted(intake.added + intake.untold, 'label')} under {rubric}"
        audit.record(rubric.project, actor, "imported labels", detail)
    return done


class _Intake:
    def __init__(self, rubric: Rubric, actor: User | None) -> None:
        self.rubric, self.project, self.actor = rubric, rubric.project, actor
        self.reviewers = {person_named(one.name): one for one in self.project.reviewers.all()}
        self.members = dict(self.project.members.values_list("user__email", "user"))
        self.given: dict[tuple[int, str, bool], tuple[int, str]] = {}
        self.rows = self.added = self.amended = self.left_to_desk = self.untold = 0
        self.counts: Counter[Reviewer] = Counter()

    @cached_property
    def record(self) -> LabelImport:
        return self.project.label_imports.create(rubric=self.rubric, actor=self.actor)

    def take(self, rows: list[LabelRow]) -> None:
        ids = case_ids(self.project, rows)
        locked = sheets.lock_or_create(self.rubric, ids.values())
        # Whoever uploads labels has read them.
        expose(self.actor, self.rubric, locked)
        histories: Histories = defaultdict(list)
        earlier = Label.objects.filter(sheet__in=[s.pk for s in locked.values() if s.revision])
        for label in map(_Stored._make, earlier.order_by("number").values_list(*_Stored._fields)):
            histories[label.sheet, label.reviewer].append(label)
        pairs = [(row, locked[ids[row.case]]) for row in rows]
        labels = [self._label(*pair, histories) for pair in pairs if self._counts(*pair)]
        bulk.insert(Label, _Stored._fields, filter(None, labels))
        self.rows += len(rows)
        sheets.refresh(locked.values())

    def notices(self) -> Iterator[str]:
        if self.amended:
            yield f"{counted(self.amended, 'label')} amended what an earlier import gave."
        if self.left_to_desk:
            yield (
                f"Passed over {counted(self.left_to_desk, 'row')} that would have changed a label "
                "made at the desk. Only its author can amend one."
            )
        if self.untold:
            yield (
                f"{counted(self.untold, 'row')} took the place of an earlier import's label on a "
                "case that is not complete. Such a label is hidden, so they count as unchanged "
                "whether or not they differ."
            )

    def _counts(self, row: LabelRow, sheet: Sheet) -> bool:
        if len(row.note) > LONGEST_NOTE:
            raise Refused(f"{row.where}: the note is longer than {LONGEST_NOTE:,} characters.")
        # Decided without a look at the labels, so that the outcome cannot tell of one.
        if sheet.round_id and not sheet.complete and person_named(row.reviewer) in self.members:
            raise Refused(
                f"{row.where}: {row.case} went into a round and is not complete, so {row.reviewer} "
                "labels it at the desk only. Remove the row, or finish the case in a round first."
            )
        key, answer = (sheet.pk, person_named(row.reviewer), row.sighted), (row.band, row.note)
        first = key not in self.given
        if self.given.setdefault(key, answer) != answer:
            raise Refused(
                f"{row.where}: an earlier row has another label or note from {row.reviewer} for "
                f"{row.case}. Keep one of the two."
            )
        return first

    def _label(self, row: LabelRow, sheet: Sheet, histories: Histories) -> _Stored | None:
        reviewer = self._reviewer(row.reviewer)
        self.counts[reviewer] += 1
        history = histories[sheet.pk, reviewer.pk]
        # An export gives an author's last blind label, and then an amendment that was not blind.
        alike = [label for label in history if (label.blind is False) == row.sighted]
        hidden = bool(alike) and not sheet.complete
        self.untold += hidden
        if alike and alike[-1].band == row.band and row.note in ("", alike[-1].note):
            return None
        if any(label.assignment for label in history):
            self.left_to_desk += 1
            return None
        if not hidden:
            self.added += 1
            self.amended += bool(alike)
        label = _Stored(
            sheet=sheet.pk,
            reviewer=reviewer.pk,
            rubric=self.rubric.pk,
            number=len(history) + 1,
            band=row.band,
            note=row.note,
            blind=False if row.sighted else None,
            assignment=None,
            imported=self.record.pk,
        )
        history.append(label)
        return label

    def _reviewer(self, name: str) -> Reviewer:
        key = person_named(name)
        if key not in self.reviewers:
            # The desk names a member by their address in lower case, even one who joins later.
            self.reviewers[key], _ = self.project.reviewers.get_or_create(
                name=key if "@" in name else name, defaults={"user_id": self.members.get(key)}
            )
        return self.reviewers[key]
