"""A judge's scores beside gold. Hidden scores are left out, so no report can leak one."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from labeling.models.cases import Batch
from labeling.models.rubrics import Rubric
from metrics.calibration.cases_read import ids_read
from metrics.calibration.examples import example_groups
from metrics.calibration.gold_set import GoldSet, gold_set_for
from metrics.calibration.report_types import ThresholdRow
from metrics.judge.models import Judge
from metrics.runs.scores import JudgeScores, scorers, scores_of
from metrics.stats.confusion import NO_ACCEPTABLE, NO_UNACCEPTABLE
from metrics.stats.figures import Figure, undefined
from metrics.stats.groups import count_groups
from metrics.stats.rates import exact_rate
from metrics.stats.thresholds import (
    DECIMALS,
    Judged,
    Limits,
    can_choose_threshold,
    choose_threshold,
    sweep,
)

FINEST_GRID = 100


@dataclass(frozen=True)
class ScoredGoldSet:
    judge: Judge
    gold_set: GoldSet
    scores: dict[int, float]  # the open ones, of any split
    scored: frozenset[int]  # every case that has a score, hidden or not
    failed: frozenset[int]  # every case that has an error in its place
    # Its examples and their groups. They are in neither `scores` nor the gold set's `tune`.
    left_out: frozenset[int] = frozenset()

    @cached_property
    def judged(self) -> Judged:
        """Entry i is the case `gold_set.tune[i]`."""
        return self.gold_set.judged(self.gold_set.tune, self.scores)

    @cached_property
    def unaimed_cases(self) -> list[int]:
        return [case_id for case_id in self.gold_set.tune if case_id not in self.gold_set.aimed]

    @cached_property
    def unaimed(self) -> Judged:
        """`judged` less the cases that were picked by a score. Take error rates from this."""
        return self.gold_set.judged(self.unaimed_cases, self.scores)

    @property
    def has_scores(self) -> bool:
        return len(self.judged.scored().scores) > 0

    @property
    def has_vetoes(self) -> bool:
        """A veto gives the score 0 and must fail, which rules out the threshold 0."""
        return any(judge.built.get("vetoes") for judge in scorers(self.judge))

    @property
    def to_choose_on(self) -> Judged:
        return self.unaimed if can_choose_threshold(self.unaimed) else self.judged

    def best_threshold(self, limits: Limits) -> float:
        """The rubric's pass line, if `tune` cannot choose one."""
        pass_line = self.judge.rubric.spec.acceptable_from / 10
        return choose_threshold(self.to_choose_on, limits, pass_line)


# `scored_gold_of`, or `cache(scored_gold_of)` where one request needs a judge's gold twice.
GoldReader = Callable[[Judge], ScoredGoldSet]


def scored_gold_of(
    judge: Judge, rubric: Rubric | None = None, *, whole: Collection[Batch] = ()
) -> ScoredGoldSet:
    """Pass `rubric` to use a rewording of the judge's own rubric.

    Monitor cases that were never in a round are left out, unless their batch is in `whole`.
    """
    # The first repeat, because CI makes one call.
    first = scores_of(judge, among=ids_read(judge.rubric, whole))
    # Read the gold after the scores, or a held-out case imported in between would not be hidden.
    return _beside(judge, first, gold_set_for(rubric or judge.rubric, whole))


def scored_golds_of(
    judges: list[Judge], gold_under: Callable[[Rubric], GoldSet] | None = None
) -> list[ScoredGoldSet]:
    """As `scored_gold_of`, reading each rubric version's gold once.

    To use that gold afterwards, pass a new `cache(gold_set_for)` as `gold_under`.
    """
    scores = [scores_of(judge, among=ids_read(judge.rubric, ())) for judge in judges]
    gold_under = gold_under or cache(gold_set_for)
    return [
        _beside(j, first, gold_under(j.rubric)) for j, first in zip(judges, scores, strict=True)
    ]


def reader_for(
    judges: list[Judge], gold_under: Callable[[Rubric], GoldSet] | None = None
) -> GoldReader:
    """Reads all these judges at its first call, and any other judge once."""
    read = cache(lambda: dict(zip(judges, scored_golds_of(judges, gold_under), strict=True)))
    return cache(lambda judge: read()[judge] if judge in judges else scored_gold_of(judge))


def _beside(judge: Judge, first: JudgeScores, gold_set: GoldSet) -> ScoredGoldSet:
    if left_out := example_groups(judge):
        tune = [case_id for case_id in gold_set.tune if case_id not in left_out]
        gold_set = replace(gold_set, tune=tune, in_tune=gold_set.in_tune - left_out)
    shown = {c: s for c, s in first.scored.items() if not (c in gold_set.hidden or c in left_out)}
    scored, failed = frozenset(first.scored), frozenset(first.unscored)
    return ScoredGoldSet(judge, gold_set, shown, scored, failed, left_out)


def within_batch(scored_gold: ScoredGoldSet, batch: Batch | None) -> ScoredGoldSet:
    """With the batch's open cases in place of `tune`. It is for reports, and never to calibrate."""
    if batch is None:
        return scored_gold
    gold_set = scored_gold.gold_set
    own = (b.tune & gold_set.in_tune | b.monitor for b in gold_set.batches if b.id == batch.pk)
    cases = next(own, frozenset[int]()) - scored_gold.left_out
    with_gold = [c for c in gold_set.gold if c in cases and c not in gold_set.hidden]
    narrowed = replace(gold_set, tune=with_gold, in_tune=cases, tune_name=str(batch))
    return replace(scored_gold, gold_set=narrowed)


def threshold_rows(judged: Judged) -> list[ThresholdRow]:
    """The confusion matrix at each score that the judge gave, or at each 0.01 if it gave more."""
    judged = judged.scored()
    swept, good = sweep(judged), judged.acceptable
    thresholds = swept.up_to
    if len(thresholds) > FINEST_GRID + 1:
        thresholds = np.round(np.linspace(0, 1, FINEST_GRID + 1), DECIMALS)
    bad_groups, good_groups = (count_groups(judged.groups[side]) for side in (~good, good))
    return [
        {
            "threshold": float(threshold),
            "true_pass": int(good.sum() - swept.false_fail[at]),
            "false_pass": int(swept.false_pass[at]),
            "true_fail": int((~good).sum() - swept.false_pass[at]),
            "false_fail": int(swept.false_fail[at]),
            "false_pass_rate": _rate(swept.false_pass_rate[at], bad_groups, NO_UNACCEPTABLE),
            "false_fail_rate": _rate(swept.false_fail_rate[at], good_groups, NO_ACCEPTABLE),
        }
        for threshold, at in zip(thresholds, np.searchsorted(swept.up_to, thresholds), strict=True)
    ]


def _rate(share: float, groups: int, empty: str) -> Figure:
    # Sums of shares miss 0 and 1 by a rounding error.
    hits = abs(round(float(share) * groups, DECIMALS))
    return exact_rate(hits, groups) if groups else undefined(empty)
