"""Storing a combined table's cases, labels and scores: all of it, or nothing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q

from accounts.models import Project, User
from accounts.projects import lock_project
from adjudication.settling import settle_by_majority, settle_single
from exchange.assess.combined.table import RatedCase, read_combined
from exchange.assess.rubric import rubric_for, teams_own_rubric, what_it_shows
from exchange.files.labels import LabelRow
from exchange.files.outcome import Finish, Imported
from exchange.files.scores import ScoreRow
from exchange.importing.cases import import_cases
from exchange.importing.labels import add_labels
from exchange.importing.scores import import_scores
from exchange.tables.source import Source
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Refused
from labeling.cases.identity import key_in_batch
from labeling.models.cases import Split
from labeling.models.rubrics import Rubric
from metrics.calibration.calibrations import calibrate, threshold_of
from metrics.calibration.limits import limits_for
from metrics.calibration.scored_gold import scored_golds_of
from metrics.calibration.scores.visibility import hidden_cases
from metrics.judge.engine.reading import PLACES
from metrics.judge.judges import imported_judge, latest_judge
from metrics.judge.models import Judge
from metrics.runs.scores import scores_of
from metrics.stats.thresholds import passes

Rows = list[tuple[int, RatedCase]]  # each with the id of its stored case


@dataclass(frozen=True)
class AddedTable:
    done: Imported  # counts the cases
    rubric: Rubric
    cases: set[int]
    judges: list[Judge]


def add_table(
    project: Project,
    source: Source,
    actor: User | None = None,
    finish: Finish | None = None,
    *,
    rubric: str = "",
    batch: str = "",
) -> AddedTable:
    """People have seen these rows and their scores, so the cases join `tune`."""
    own = teams_own_rubric(project, rubric)
    table = read_combined(source, own.spec if own else None)
    with transaction.atomic():
        lock_project(project)
        if not (open_rows := list(_not_held_out(project, table.rows, source))):
            source.skip_invalid = False
            source.refuse_unusable()
        under = own or rubric_for(project, table, actor)
        cases = [row.case for row in open_rows]
        done = import_cases(project, source, actor, batch=batch, read=lambda _: cases)
        done.notices.append(what_it_shows(under, table))
        rows = _stored(project, open_rows, batch)
        _add_labels(under, rows, source, actor, done)
        judges = [_add_scores(under, slug, rows, actor, done) for slug in table.thresholds]
        _keep_thresholds(judges, table.thresholds, actor)
        if finish:
            finish(done)
    return AddedTable(done, under, {case_id for case_id, _ in rows}, judges)


def _not_held_out(project: Project, rows: list[RatedCase], source: Source) -> Iterator[RatedCase]:
    held_out = project.cases.filter(split=Split.HELD_OUT)
    for chunk in chunks(rows, 400):
        groups, digests = ({getattr(r.case, name) for r in chunk} for name in ("group", "digest"))
        same = held_out.filter(Q(group__in=groups) | Q(digest__in=digests))
        sealed = {text for pair in same.values_list("group", "digest") for text in pair}
        for row in chunk:
            if sealed.isdisjoint((row.case.group, row.case.digest)):
                yield row
            else:
                source.found.reject(
                    row.case.where,
                    f"{project.slug} has this case or its group in the held-out split, so its "
                    "scores are sealed. Assess it in another project, or bring its label in with "
                    "`import labels`.",
                )


def _stored(project: Project, rows: list[RatedCase], batch: str) -> Rows:
    """The rows whose case was stored. A row is left out if, say, its id belongs to another case."""
    found = []
    for chunk in chunks(rows):
        keys = [key_in_batch(batch, row.case.key) for row in chunk]
        cases = project.cases.filter(key__in=keys, erased_at=None)
        ids = {(key, digest): pk for pk, key, digest in cases.values_list("pk", "key", "digest")}
        found += [
            (ids[key, row.case.digest], row._replace(case=row.case._replace(key=key)))
            for key, row in zip(keys, chunk, strict=True)
            if (key, row.case.digest) in ids
        ]
    return found


def _add_labels(
    rubric: Rubric, rows: Rows, source: Source, actor: User | None, done: Imported
) -> None:
    by_case = defaultdict(list)
    for case_id, (case, labels, _) in rows:
        for label in labels:
            by_case[case_id].append(LabelRow(case.where, case.key, *label))
    if not by_case:
        raise Refused(f"{source.name} has no usable row with a label.")
    added = add_labels(rubric, by_case, source, actor)
    done.notices += added.notices
    done.reviewers, done.label_import = added.reviewers, added.label_import
    settle_single(rubric, actor, by_case)
    settle_by_majority(rubric, actor, by_case)


def _add_scores(rubric: Rubric, slug: str, rows: Rows, actor: User | None, done: Imported) -> Judge:
    given: dict[int, ScoreRow] = {}
    for case_id, (case, _, scores) in rows:
        score, reason = scores[slug]
        row = ScoreRow(case.where, case.key, score, reason=reason)
        first = given.setdefault(case_id, row)
        if first.score is None:  # with a row for each reviewer, one of them may hold the score
            given[case_id] = row
        elif score not in (None, first.score):
            raise Refused(f"{case.where}: an earlier row has another score from {slug} for it.")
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
