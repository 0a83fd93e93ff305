"""The judges whose scores stand in a table."""

import re
from collections.abc import Collection, Mapping

from accounts.models import Project, User
from exchange.assess.combined.table import Rated
from exchange.files.outcome import Imported
from exchange.files.scores import ScoreRow
from exchange.importing.scores import import_scores
from goldsmith_core.numbering import numbered_names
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


def plain_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("_-")[:55] or "judge"


def judge_slugs(project: Project, rubric: str, rated: Rated, is_only: bool) -> dict[str, str]:
    """By name in the file. A judge scores one rubric, so its id may take that of the rubric."""
    taken = set(project.judges.exclude(rubric__slug=rubric).values_list("slug", flat=True))
    slugs = {}
    for name in rated.scores:
        wanted = plain_name(name)
        if wanted in taken or not (is_only or rubric in wanted.lower()):
            wanted = f"{wanted[:30]}-{rubric[:24]}"
        slugs[name] = next(free for free in numbered_names(wanted) if free not in taken)
        taken.add(slugs[name])
    return slugs


def add_scores(
    rubric: Rubric,
    slug: str,
    given: dict[int, ScoreRow],
    whole: Collection[int],
    actor: User | None,
    done: Imported,
) -> Judge:
    """A judge that now scores the same cases otherwise gets a new version."""
    judge = latest_judge(rubric.project, slug)
    if not judge or judge.is_removed or judge.rubric.labels_version_id != rubric.labels_version_id:
        judge = imported_judge(rubric, slug, actor, anew=bool(judge))
    elif other_scores(judge, given, whole):
        judge = imported_judge(rubric, slug, actor, anew=True)
        done.notices.append(f"{slug} has other scores than before, so they are kept as {judge}.")
    done.notices += import_scores(judge.rubric, slug, given.values(), actor).notices
    return judge


def other_scores(judge: Judge, given: Mapping[int, ScoreRow], whole: Collection[int]) -> list[int]:
    """The cases that have another score stored. For those in `whole`, so does having none now.

    Hidden scores are not compared, because the result would confirm a guess at one.
    """
    stored, hidden = scores_of(judge), hidden_cases(judge.rubric)

    def differs(case_id: int) -> bool:
        if not (row := given.get(case_id)):
            return case_id in whole
        if row.score is None:
            return case_id in whole and case_id in stored.scored
        return stored.scored.get(case_id) != round(row.score, PLACES)

    return [c for c in (*stored.scored, *stored.unscored) if c not in hidden and differs(c)]


def keep_thresholds(given: Mapping[Judge, float], actor: User | None) -> None:
    """Record the file's threshold as a calibration, wherever it changes one of the verdicts."""
    unchecked = [j for j in given if not j.calibrations.exclude(held_out=None).exists()]
    for scored_gold in scored_golds_of([j for j in unchecked if given[j] != threshold_of(j)]):
        judge = scored_gold.judge
        threshold, now = given[judge], threshold_of(judge)
        if any(passes(s, threshold) != passes(s, now) for s in set(scored_gold.scores.values())):
            calibrate(scored_gold, limits_for(judge.rubric), actor, threshold=threshold)
