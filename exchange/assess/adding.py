"""Storing a combined table's cases, labels and scores: all of it, or nothing."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

from django.db import transaction
from django.db.models import Q

from accounts.models import Project, User
from accounts.projects import lock_project
from adjudication.settling import settle_by_majority, settle_single
from exchange.assess.combined.earlier_answers import answers_of, shapes_of
from exchange.assess.combined.table import CombinedTable, Rated
from exchange.assess.rubric import rubric_for, teams_own_rubric, what_it_shows
from exchange.files.cases import CaseRow
from exchange.files.outcome import Finish, Imported
from exchange.files.scores import ScoreRow
from exchange.importing.cases import import_cases
from exchange.importing.labels import add_labels
from exchange.importing.scores import import_scores
from exchange.kept_readings import keep
from exchange.tables.source import Source
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Refused
from goldsmith_core.numbering import numbered_names
from labeling.cases.identity import key_in_batch
from labeling.models.cases import Split
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import find_rubric
from metrics.calibration.calibrations import calibrate, threshold_of
from metrics.calibration.limits import limits_for
from metrics.calibration.scored_gold import scored_golds_of
from metrics.calibration.scores.visibility import hidden_cases
from metrics.judge.engine.reading import PLACES
from metrics.judge.judges import imported_judge, latest_judge
from metrics.judge.models import Judge
from metrics.runs.scores import scores_of
from metrics.stats.thresholds import passes


@dataclass(frozen=True)
class AddedCriterion:
    rubric: Rubric
    judges: dict[str, Judge]  # by their names in the file


@dataclass(frozen=True)
class AddedTable:
    done: Imported  # counts the cases
    cases: set[int]
    criteria: list[AddedCriterion]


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
    if not table.rated:
        raise Refused(f"{table.sources[0].name} has no usable row with a label.")


def add_table(
    project: Project,
    table: CombinedTable,
    actor: User | None = None,
    finish: Finish | None = None,
    *,
    rubric: str = "",
    batch: str = "",
) -> AddedTable:
    """People have seen these rows and their scores, so the cases join `tune`."""
    check_table(table)
    source, is_only = table.sources[0], len(table.reading.criteria) == 1
    with transaction.atomic():
        lock_project(project)
        if not (cases := list(_not_held_out(project, list(table.cases.values()), source))):
            source.skip_invalid = False
            source.refuse_unusable()
        rubrics = [
            teams_own_rubric(project, rubric, rated.criterion.id, is_only)
            or rubric_for(project, rated.criterion, table, actor)
            for rated in table.rated
        ]
        if rubric and (named := find_rubric(project, rubric)) not in rubrics:
            known = ", ".join(rated.criterion.id for rated in table.rated)
            raise Refused(f"The rubric {named.slug} is none of the file's criteria: {known}.")
        done = import_cases(project, source, actor, batch=batch, read=lambda _: cases)
        ids, criteria = _stored(project, cases, batch), []
        for under, rated in zip(rubrics, table.rated, strict=True):
            done.notices.append(what_it_shows(under, table))
            _add_labels(under, rated, ids, source, actor, done)
            criteria.append(_add_judges(under, _in_batch(batch, rated), ids, is_only, actor, done))
        for each, shape in zip(table.sources, shapes_of(table.sources), strict=True):
            if answers := answers_of(each):
                keep(project, shape, answers)
        project.table_imports.create(
            files=[PurePath(each.name).name for each in table.sources],
            reading=table.reading.line,
            batch=batch,
            cases=sorted(set(ids.values())),
        )
        if finish:
            finish(done)
    return AddedTable(done, set(ids.values()), criteria)


def _not_held_out(project: Project, cases: list[CaseRow], source: Source) -> Iterator[CaseRow]:
    held_out = project.cases.filter(split=Split.HELD_OUT)
    for chunk in chunks(cases, 400):
        groups, digests = ({getattr(case, name) for case in chunk} for name in ("group", "digest"))
        same = held_out.filter(Q(group__in=groups) | Q(digest__in=digests))
        sealed = {text for pair in same.values_list("group", "digest") for text in pair}
        for case in chunk:
            if sealed.isdisjoint((case.group, case.digest)):
                yield case
            else:
                source.found.reject(
                    case.where,
                    f"{project.slug} has this case or its group in the held-out split, so its "
                    "scores are sealed. Assess it in another project, or bring its label in with "
                    "`import labels`.",
                )


def _stored(project: Project, cases: list[CaseRow], batch: str) -> dict[str, int]:
    """The stored cases, by their id in the file. One is missing if its id is another case's."""
    found = {}
    for chunk in chunks(cases):
        given = {(key_in_batch(batch, case.key), case.digest): case.key for case in chunk}
        stored = project.cases.filter(key__in=[key for key, _ in given], erased_at=None)
        for pk, key, digest in stored.values_list("pk", "key", "digest"):
            if (key, digest) in given:
                found[given[key, digest]] = pk
    return found


def _add_labels(
    rubric: Rubric,
    rated: Rated,
    ids: dict[str, int],
    source: Source,
    actor: User | None,
    done: Imported,
) -> None:
    by_case = {ids[key]: list(its.values()) for key, its in rated.labels.items() if key in ids}
    if not by_case:
        raise Refused(f"{source.name} has no usable row with a label.")
    added = add_labels(rubric, by_case, source, actor)
    done.notices += added.notices
    done.reviewers = dict(Counter(done.reviewers) + Counter(added.reviewers))
    done.label_import = added.label_import or done.label_import
    settle_single(rubric, actor, by_case)
    settle_by_majority(rubric, actor, by_case)


def _in_batch(batch: str, rated: Rated) -> Rated:
    """Scores name their case by the id that it is stored under."""
    scores = {
        judge: {key: replace(row, case=key_in_batch(batch, key)) for key, row in rows.items()}
        for judge, rows in rated.scores.items()
    }
    return replace(rated, scores=scores)


def _add_judges(
    rubric: Rubric,
    rated: Rated,
    ids: dict[str, int],
    is_only: bool,
    actor: User | None,
    done: Imported,
) -> AddedCriterion:
    """A judge scores one rubric, so its id takes the criterion's where that is needed."""
    others = rubric.project.judges.exclude(rubric__slug=rubric.slug)
    taken = set(others.values_list("slug", flat=True))
    judges: dict[str, Judge] = {}
    thresholds = {}
    for name, scores in rated.scores.items():
        wanted = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("_-")[:55] or "judge"
        name_in_report = next(free for free in numbered_names(wanted) if free not in judges)
        if wanted in taken or not (is_only or rubric.slug in wanted.lower()):
            wanted = f"{wanted[:30]}-{rubric.slug[:24]}"
        taken.add(slug := next(free for free in numbered_names(wanted) if free not in taken))
        given = {ids[key]: score for key, score in scores.items() if key in ids}
        judges[name_in_report] = _add_scores(rubric, slug, given, actor, done)
        thresholds[slug] = rated.thresholds[name]
    _keep_thresholds(list(judges.values()), thresholds, actor)
    return AddedCriterion(rubric, judges)


def _add_scores(
    rubric: Rubric, slug: str, given: dict[int, ScoreRow], actor: User | None, done: Imported
) -> Judge:
    judge = latest_judge(rubric.project, slug)
    if not judge or judge.rubric.labels_version_id != rubric.labels_version_id:
        judge = imported_judge(rubric, slug, actor)
    elif _has_other_scores(judge, given):
        judge = imported_judge(rubric, slug, actor, anew=True)
        done.notices.append(f"{slug} has other scores than before, so they are kept as {judge}.")
    done.notices += import_scores(judge.rubric, slug, given.values(), actor).notices
    return judge


def _has_other_scores(judge: Judge, given: dict[int, ScoreRow]) -> bool:
    """Hidden scores are not compared, because the result would confirm a guess at one."""
    stored, hidden = scores_of(judge), hidden_cases(judge.rubric)
    return any(
        stored.scored.get(case_id) != round(row.score, PLACES)
        for case_id, row in given.items()
        if row.score is not None and case_id not in hidden
        if case_id in stored.scored or case_id in stored.unscored
    )


def _keep_thresholds(judges: list[Judge], given: dict[str, float], actor: User | None) -> None:
    """Record the file's threshold as a calibration, wherever it changes one of the verdicts."""
    unchecked = [j for j in judges if not j.calibrations.exclude(held_out=None).exists()]
    for scored_gold in scored_golds_of([j for j in unchecked if given[j.slug] != threshold_of(j)]):
        judge = scored_gold.judge
        threshold, now = given[judge.slug], threshold_of(judge)
        if any(passes(s, threshold) != passes(s, now) for s in set(scored_gold.scores.values())):
            calibrate(scored_gold, limits_for(judge.rubric), actor, threshold=threshold)
