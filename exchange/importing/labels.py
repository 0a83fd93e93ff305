"""Importing labels that were made elsewhere. It never touches or reveals one made at the desk."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from exchange.files.labels import LabelRow, person_named, read_labels
from exchange.files.outcome import Finish, Imported
from exchange.importing.lookup import by_case, reported
from exchange.importing.matching import matched
from exchange.importing.reviewer_names import ReviewerNames
from exchange.tables.source import Source
from goldsmith_core import bulk
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.models.labels import CaseReview, Label, Reviewer
from labeling.models.rubrics import Rubric
from labeling.review import case_reviews
from labeling.review.exposure import expose_to_cases
from labeling.review.labels import LONGEST_NOTE


class _Label(NamedTuple):
    reviewer: str
    band: int
    note: str
    blind: bool | None
    assignment: int | None = None


def import_labels(
    rubric: Rubric, source: Source, actor: User | None = None, finish: Finish | None = None
) -> Imported:
    """Add the file's labels. One that differs from an earlier import's is an amendment."""
    source.reading_share = 0.5
    labels = matched(rubric.project, read_labels(source, rubric.spec), source)
    rows = by_case(rubric.project, labels, source, "labels")
    return add_labels(rubric, rows, source, actor, finish)


def add_labels(
    rubric: Rubric,
    rows: dict[int, list[LabelRow]],
    source: Source,
    actor: User | None,
    finish: Finish | None = None,
) -> Imported:
    with transaction.atomic():
        lock_project(rubric.project)
        importer = _LabelImport(rubric, actor, rows)
        for chunk in reported(rows, source.checking):
            importer.add(chunk)
        done = importer.finish()
        expose_to_cases(actor, rubric, rows)
        if finish:
            finish(done)
    bulk.note_growth(done.added, CaseReview, Label)
    return done


class _LabelImport:
    def __init__(self, rubric: Rubric, actor: User | None, rows: dict[int, list[LabelRow]]) -> None:
        self.rubric, self.project, self.actor = rubric, rubric.project, actor
        self.members = dict(self.project.members.values_list("user__email", "user"))
        self.names = ReviewerNames(self.project)
        self.rows = {case_id: _without_repeats(its) for case_id, its in rows.items()}
        self.in_file = sum(map(len, rows.values()))
        self.by_reviewer = Counter(
            self.names.of(row.reviewer) for its in self.rows.values() for row in its
        )
        self.amended = self.added = self.left_to_desk = self.hidden_rows = 0
        self.new: list[tuple[int, int, _Label]] = []  # each with its review's id and its number

    def add(self, case_ids: list[int]) -> None:
        """Store these cases' reviews as they will be, and keep their new labels for `finish`."""
        version_id = self.rubric.labels_version_id
        read = case_reviews.lock_or_make(self.project.pk, case_ids, [version_id])
        histories = defaultdict(list)
        earlier = Label.objects.filter(review__in=[review.pk for review in read if review.revision])
        columns = ("review", "reviewer__name", *_Label._fields[1:])
        for review_id, *label in earlier.order_by("number").values_list(*columns):
            histories[review_id].append(_Label(*label))
        labels, changes = [], []
        for review in read:
            history = histories.pop(review.pk, [])
            if new := list(self._new_labels(review, history)):
                labels += [(review.case_id, number, label) for number, label in new]
                answers = [(label.reviewer, label.band) for label in history]
                state = case_reviews.state_of(
                    review, answers, review.waiting, self.rubric.spec.pass_line
                )
                changes.append((review, state._asdict()))
        case_reviews.store_each(changes)
        ids = case_reviews.ids_by_case(case_ids, version_id)
        self.new += [(ids[case_id], number, label) for case_id, number, label in labels]

    def finish(self) -> Imported:
        done = Imported(self.added, self.in_file - self.added, list(self._notices()))
        done.reviewers = dict(self.by_reviewer)
        if count := self.added + self.hidden_rows:
            done.label_import = self._store()
            detail = f"{counted(count, 'label')} under {self.rubric}"
            audit.record(self.project, self.actor, "imported labels", detail)
        return done

    def _store(self) -> int:
        Reviewer.objects.bulk_create(
            (
                Reviewer(project=self.project, name=name, user_id=self.members.get(name))
                for name in self.by_reviewer
            ),
            ignore_conflicts=True,
        )
        ids = dict(self.project.reviewers.values_list("name", "pk"))
        counts = {ids[name]: count for name, count in self.by_reviewer.items()}
        record = self.project.label_imports.create(
            rubric=self.rubric, actor=self.actor, counts=counts
        )
        columns = ("rubric", "imported", "review", "number", "reviewer", "band", "note", "blind")
        labels = (
            (self.rubric.pk, record.pk, review_id, number, ids[label.reviewer], *label[1:4])
            for review_id, number, label in self.new
        )
        bulk.insert(Label, columns, labels)
        return record.pk

    def _new_labels(
        self, review: CaseReview, history: list[_Label]
    ) -> Iterator[tuple[int, _Label]]:
        """Yields each new label with its number among its author's, and adds it to `history`."""
        for row in self.rows[review.case_id]:
            self._check(row, review)
            name = self.names.of(row.reviewer)
            own = [label for label in history if label.reviewer == name]
            # An export gives an author's last blind label, and then an amendment that was not.
            alike = [label for label in own if (label.blind is False) == row.sighted]
            hidden = bool(alike) and not review.complete
            self.hidden_rows += hidden
            if alike and alike[-1].band == row.band and row.note in ("", alike[-1].note):
                continue
            if any(label.assignment for label in own):
                self.left_to_desk += 1
                continue
            self.added += not hidden
            self.amended += bool(alike) and not hidden
            history.append(_Label(name, row.band, row.note, False if row.sighted else None))
            yield len(own) + 1, history[-1]

    def _check(self, row: LabelRow, review: CaseReview) -> None:
        # This never reads the labels, so a refusal cannot reveal whether a hidden one exists.
        if review.round_id and not review.complete and person_named(row.reviewer) in self.members:
            raise Refused(
                f"{row.where}: {row.case} went into a round and is not complete, so {row.reviewer} "
                "labels it at the desk only. Remove the row, or finish the case in a round first."
            )

    def _notices(self) -> Iterator[str]:
        if self.amended:
            yield f"{counted(self.amended, 'label')} amended what an earlier import gave."
        if self.left_to_desk:
            yield (
                f"Passed over {counted(self.left_to_desk, 'row')} that would have changed a "
                "label made at the desk or on a sheet. Only its author can amend one."
            )
        if self.hidden_rows:
            yield (
                f"{counted(self.hidden_rows, 'row')} took the place of an earlier import's "
                "label on a case that is not complete. Such a label is hidden, so they count "
                "as unchanged whether or not they differ."
            )


def _without_repeats(rows: list[LabelRow]) -> list[LabelRow]:
    """One case's rows without exact repeats. Two different labels by one person are refused."""
    first: dict[tuple[str, bool], LabelRow] = {}
    for row in rows:
        if len(row.note) > LONGEST_NOTE:
            raise Refused(f"{row.where}: the note is longer than {LONGEST_NOTE:,} characters.")
        earlier = first.setdefault((person_named(row.reviewer), row.sighted), row)
        if (earlier.band, earlier.note) != (row.band, row.note):
            raise Refused(
                f"{row.where}: an earlier row has another label or note from {row.reviewer} for "
                f"{row.case}. Keep one of the two."
            )
    return rows if len(first) == len(rows) else list(first.values())
