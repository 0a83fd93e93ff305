"""Picking the `tune` cases whose labels are most likely to teach something about a judge."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from goldsmith_core.errors import Refused
from labeling.models.cases import Split
from labeling.models.rubrics import Rubric
from labeling.rounds.opening import refuse_empty
from labeling.rounds.selection import Selection, draw
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.scored_gold import scored_gold_of
from metrics.calibration.scores.visibility import hidden_cases
from metrics.judge.models import Judge
from metrics.runs.scores import scores_of

USUAL_SIZE = 40
LEAST_DIFFERENCE = 0.15  # between two versions' scores; less is noise


def aimed_cases(judge: Judge, rubrics: Sequence[Rubric], selection: Selection) -> list[int]:
    """Case ids for an aimed round, sorted to hide why each was picked. Reads no hidden score."""
    if selection.split not in (None, Split.TUNE):
        raise Refused("Only tune cases can be aimed at: a check needs a random sample.")
    if selection.stratify or selection.second_opinion:
        raise Refused(
            "An aimed round picks its own cases, so it cannot be stratified or a second opinion."
        )
    if selection.sample is not None and selection.sample < 1:
        raise Refused("A sample has at least one case.")
    if judge.rubric.slug not in {rubric.slug for rubric in rubrics}:
        raise Refused(f"{judge} uses {judge.rubric}, which is not a rubric of this round.")
    unlabelled = draw(judge.project, rubrics, replace(selection, sample=None, split=Split.TUNE))
    refuse_empty(unlabelled)
    scored_gold = scored_gold_of(judge)
    scores = {c: scored_gold.scores[c] for c in unlabelled.case_ids if c in scored_gold.scores}
    if not scores:
        raise Refused(f"{judge} has scored no unlabelled tune case. Run it on those first.")
    threshold, size = threshold_of(scored_gold.judge), selection.sample or USUAL_SIZE
    return sorted(pick(scores, _earlier_scores(judge), threshold, size))


def pick(
    scores: dict[int, float], earlier: dict[int, float], threshold: float, size: int
) -> list[int]:
    """Pick half at random, so that reviewers cannot infer a score. Take the rest in turn from the
    lowest scores, those nearest the threshold, and those that changed most since `earlier`."""
    shuffled = random.sample(list(scores), len(scores))  # which also breaks ties at random
    at_random, rest = shuffled[: size // 2], shuffled[size // 2 :]
    moved = {c: abs(scores[c] - earlier[c]) for c in rest if c in earlier}
    rankings = (
        sorted(rest, key=lambda c: scores[c]),
        sorted(rest, key=lambda c: abs(scores[c] - threshold)),
        sorted((c for c in moved if moved[c] >= LEAST_DIFFERENCE), key=lambda c: -moved[c]),
    )
    in_turn = (c for c in chain.from_iterable(zip_longest(*rankings)) if c is not None)
    return [*at_random, *dict.fromkeys(in_turn)][:size]


def _earlier_scores(judge: Judge) -> dict[int, float]:
    versions = judge.project.judges.filter(slug=judge.slug, version__lt=judge.version)
    if (earlier := versions.order_by("version").last()) is None:
        return {}
    hidden = hidden_cases(earlier.rubric)
    return {c: score for c, score in scores_of(earlier).scored.items() if c not in hidden}
