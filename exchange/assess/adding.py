"""Storing a combined table's cases, labels and scores: all of it, or nothing."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import PurePath

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from adjudication.settling import settle_by_majority, settle_single
from exchange.assess import judges
from exchange.assess.combined.earlier_answers import answers_of, shapes_of
from exchange.assess.combined.table import CombinedTable, Rated
from exchange.assess.holding_out import can_be_held_out, sealed_among
from exchange.assess.labelling import label_now
from exchange.assess.placement import Placement
from exchange.assess.rubric import rubric_for, teams_own_rubric, what_it_shows
from exchange.assess.versions import replacing
from exchange.assess.versions.changes import Changes
from exchange.assess.versions.matching import in_their_places
from exchange.files.cases import CaseRow
from exchange.files.outcome import Finish, Imported
from exchange.importing.cases import import_cases
from exchange.importing.labels import add_labels
from exchange.kept_readings import keep
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Refused
from goldsmith_core.numbering import numbered_names
from goldsmith_core.plurals import counted
from labeling.models.cases import Split
from labeling.models.rubrics import Rubric
from labeling.rounds.samples import record_uncompared
from labeling.rubrics.versions import find_rubric
from metrics.judge.judges import remove_imported_judge
from metrics.judge.models import Judge


@dataclass(frozen=True)
class AddedCriterion:
    rubric: Rubric
    judges: dict[str, Judge]  # by their names in the file


@dataclass(frozen=True)
class AddedTable:
    project: Project
    done: Imported  # counts the cases
    cases: set[int]  # those in `tune`
    criteria: list[AddedCriterion]


class MayBeNewer(Refused):
    """The table looks like an earlier one, and nobody has said whether it replaces that."""

    def __init__(self, changes: Changes) -> None:
        super().__init__("\n  ".join([changes.question, *changes.sentences]))


def check_table(table: CombinedTable) -> None:
    """The refusals that need no lock."""
    refusals = []
    for source in table.sources:
        try:
            source.refuse_unusable()
        except Refused as refusal:
            refusals.append(str(refusal))
    if refusals:
        raise Refused("\n".join(refusals))
    if not (table.rated or table.to_label):
        raise Refused(f"{table.sources[0].name} has no usable row with a label.")


def add_table(
    project: Project,
    table: CombinedTable,
    placement: Placement,
    actor: User | None = None,
    finish: Finish | None = None,
) -> AddedTable:
    """New rows join `tune`, unless the lead makes the statement that lets them be held out."""
    check_table(table)
    if table.to_label and placement.hold_out:
        raise Refused("Only labelled rows need holding out. Of these, Goldsmith holds out a share.")
    with transaction.atomic():
        lock_project(project)
        changes = Changes(project, table, placement)
        if placement.replace is None and changes.question:
            raise MayBeNewer(changes)
        added = _Adding(changes, actor).add()
        for each, shape in zip(table.sources, shapes_of(table.sources), strict=True):
            if answers := answers_of(each):
                keep(project, shape, answers)
        if finish:
            finish(added.done)
    return added


class _Adding:
    def __init__(self, changes: Changes, actor: User | None) -> None:
        self.changes, self.actor = changes, actor
        self.project, self.table = changes.project, changes.table
        self.source = self.table.sources[0]
        self.placement = changes.placement
        self.replaces = bool(self.placement.replace and changes.earlier)
        self.label_imports: list[int] = []
        self.held_out: set[str] = set()

    def add(self) -> AddedTable:
        project, changes, actor = self.project, self.changes, self.actor
        said = changes.replaced_in_words() if self.placement.replace else []
        last_case = project.cases.order_by("pk").values_list("pk", flat=True).last() or 0
        self.rows = rows = self._placed()
        rubrics = self._rubrics(self.placement.rubric)
        self.done = done = import_cases(
            project, self.source, actor, batch=changes.batch, read=lambda _: rows.values()
        )
        self.ids = self._stored()
        done.notices += [*said, *(what_it_shows(each, self.table) for each in rubrics)]
        if not self.table.to_label:
            self._add_labels(rubrics)
        if self.placement.hold_out:
            self._record_statement(rubrics)
        criteria = [self._add_judges(rubric, rated) for rubric, rated in rubrics.items()]
        self._record(criteria, last_case)
        if self.table.to_label:
            label_now(project, changes.batch, done, actor, has_questions=self.table.has_questions)
        in_tune = {pk for key, pk in self.ids.items() if rows[key].split == Split.TUNE}
        return AddedTable(project, done, in_tune, criteria)

    def _rubrics(self, named: str) -> dict[Rubric, Rated]:
        project, table = self.project, self.table
        rubrics = {
            teams_own_rubric(project, named, rated.criterion.id, self.changes.is_only)
            or rubric_for(project, rated.criterion, table, self.actor): rated
            for rated in table.rated
        }
        if named and rubrics and (wanted := find_rubric(project, named)) not in rubrics:
            known = ", ".join(rated.criterion.id for rated in table.rated)
            raise Refused(f"The rubric {wanted.slug} is none of the file's criteria: {known}.")
        return rubrics

    def _placed(self) -> dict[str, CaseRow]:
        """The rows as they are to be stored. It makes room for them among the stored cases."""
        changes, (same, reworded, _) = self.changes, self.changes.matches
        if self.replaces:
            rows = in_their_places(changes.rows, changes.matches)
            for key, case in (same | reworded).items():  # a row with no labels comes with no split
                rows[key] = rows[key]._replace(split=rows[key].split or case.split)
        else:
            rows, reworded = dict(changes.rows), {}
            for key, case in same.items():
                stored_as = rows[key].key if case.is_removed else case.key
                rows[key] = rows[key]._replace(key=stored_as, group=case.group, split=case.split)
        new = {key: row for key, row in rows.items() if key not in same and key not in reworded}
        if self.placement.hold_out:
            self.held_out = can_be_held_out(self.project, self.table, new, self.actor)
            rows |= {key: new[key]._replace(split=Split.HELD_OUT.value) for key in self.held_out}
        changed = {key: row for key, row in rows.items() if key in new or key in reworded}
        to_tune = {row.where: key for key, row in changed.items() if row.split == Split.TUNE}
        for row in sealed_among(self.project, [rows[key] for key in to_tune.values()]):
            if earlier := reworded.get(key := to_tune[row.where]):
                rows[key] = row._replace(group=earlier.group)
            else:
                self._reject_sealed(rows.pop(key))
        if not rows:
            self.source.skip_invalid = False
            self.source.refuse_unusable()
        replacing.renew_cases(changes, rows, removes=self.replaces)
        return rows

    def _reject_sealed(self, row: CaseRow) -> None:
        self.source.found.reject(
            row.where,
            f"{self.project.slug} has this case or its group in the held-out split, so its scores "
            "are sealed. Assess it in another project, or bring its label in with `import labels`.",
        )

    def _stored(self) -> dict[str, int]:
        """The stored cases, by their id in the file. One is missing if its id is another case's."""
        found = {}
        for chunk in chunks(list(self.rows.items())):
            given = {(row.key, row.digest): key for key, row in chunk}
            stored = self.project.cases.filter(key__in=[key for key, _ in given], erased_at=None)
            for pk, key, digest in stored.values_list("pk", "key", "digest"):
                if (key, digest) in given:
                    found[given[key, digest]] = pk
        return found

    def _add_labels(self, rubrics: dict[Rubric, Rated]) -> None:
        ids, done, actor = self.ids, self.done, self.actor
        given = {
            rubric: {ids[key]: its for key, its in rated.labels.items() if key in ids}
            for rubric, rated in rubrics.items()
        }
        touched = replacing.take_back_labels(self.changes, given, actor) if self.replaces else []
        for rubric, by_case in given.items():
            if not by_case:
                raise Refused(f"{self.source.name} has no usable row with a label.")
            rows = {case_id: list(its.values()) for case_id, its in by_case.items()}
            added = add_labels(rubric, rows, self.source, actor)
            done.notices += [] if self.replaces else added.notices
            done.reviewers = dict(Counter(done.reviewers) + Counter(added.reviewers))
            done.label_import = added.label_import or done.label_import
            self.label_imports += filter(None, [added.label_import])
        replacing.keep_evidence(list(rubrics), touched, actor)
        for rubric, by_case in given.items():
            settle_single(rubric, actor, by_case)
            settle_by_majority(rubric, actor, by_case)

    def _record_statement(self, rubrics: dict[Rubric, Rated]) -> None:
        cases = sorted(self.ids[key] for key in self.held_out if key in self.ids)
        shown = len(self.changes.new.keys() - self.held_out)
        if not (cases or any(row.split == Split.HELD_OUT for row in self.rows.values())):
            raise Refused(
                "No row can be held out: a report has shown each of them already, or another "
                "answer to the same question."
            )
        if cases:
            batch = self.project.batches.get(name=self.changes.batch)
            for rubric in rubrics:
                record_uncompared(rubric, batch, cases, self.actor)
            self.done.notices.append(f"Held out {counted(len(cases), 'row')}, to verify a judge.")
        if shown:
            self.done.notices.append(
                f"{counted(shown, 'new row')} could not be held out, because a report has shown "
                "that answer, or another to the same question."
            )

    def _add_judges(self, rubric: Rubric, rated: Rated) -> AddedCriterion:
        slugs = judges.judge_slugs(self.project, rubric.slug, rated, self.changes.is_only)
        whole = set(self.ids.values()) if self.replaces else set()
        named: dict[str, Judge] = {}
        thresholds = {}
        for name, scores in rated.scores.items():
            given = {
                self.ids[key]: replace(score, case=self.rows[key].key)
                for key, score in scores.items()
                if key in self.ids
            }
            judge = judges.add_scores(rubric, slugs[name], given, whole, self.actor, self.done)
            free = (each for each in numbered_names(judges.plain_name(name)) if each not in named)
            named[next(free)], thresholds[judge] = judge, rated.thresholds[name]
        judges.keep_thresholds(thresholds, self.actor)
        return AddedCriterion(rubric, named)

    def _record(self, criteria: list[AddedCriterion], last_case: int) -> None:
        """A table that adds to an earlier one of the same labellers takes over its record."""
        project, changes, cases = self.project, self.changes, set(self.ids.values())
        earlier = [each.record for each in changes.earlier]
        records = [each.record for each in changes.tables]
        own = {pk for record in records for pk in {*record.cases} - {*record.borrowed}}
        own.update(case.pk for case in changes.matches.same.values() if case.is_removed)
        slugs = {judge.slug for each in criteria for judge in each.judges.values()}
        if self.replaces:
            for slug in sorted(changes.judges_gone):
                remove_imported_judge(project, slug, self.actor)
            audit.record(project, self.actor, "replaced a table", changes.earlier[0].name[:200])
        else:
            cases.update(pk for record in earlier for pk in record.cases)
            slugs.update(slug for record in earlier for slug in record.judges)
        project.table_imports.filter(pk__in=[each.pk for each in earlier]).update(
            replaced_at=timezone.now()
        )
        project.table_imports.create(
            files=[PurePath(each.name).name for each in self.table.sources],
            reading=self.table.reading.line,
            batch=changes.batch,
            cases=sorted(cases),
            borrowed=sorted(pk for pk in cases - own if pk <= last_case),
            label_imports=[pk for old in earlier for pk in old.label_imports] + self.label_imports,
            judges=sorted(slugs),
        )
