"""A plan for a budget of labels or hours: what it can prove, and the rounds that spend it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from accounts.models import User
from goldsmith_core.errors import Refused
from labeling.models.cases import Split
from labeling.models.rubrics import Rubric
from labeling.rounds.opening import open_round
from labeling.rounds.overlap import USUAL_OVERLAP, reviewers_and_overlap
from labeling.rounds.progress import pace_of
from labeling.rounds.selection import Selection, draw
from metrics.calibration.gold_set import GoldSet, gold_set_for
from metrics.calibration.held_out.checks import next_check_number
from metrics.calibration.limits import limits_for
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.calibration.tune.agreement import scored_gold_under
from metrics.judge.judges import latest_judges
from metrics.judge.models import Judge
from metrics.planning.bad_share import bad_share_in
from metrics.planning.plan_types import LabelPlan, PlannedRound
from metrics.planning.plan_wording import plan_in_words
from metrics.stats.proof import budget
from metrics.stats.proof.choosing import errors_on_grid
from metrics.stats.proof.power import FLAWLESS, ErrorCurves, chance_from_cases, plausible_curves

ASSUMED_SECONDS = 60.0
MOST_LABELS, MOST_HOURS = 1_000_000, 10_000


@dataclass(frozen=True)
class Budget:
    """Labels or hours. With neither, a plan says only what a proof would take."""

    labels: int | None = None
    hours: float | None = None
    overlap: float = USUAL_OVERLAP

    def in_labels(self, seconds_a_label: float) -> int | None:
        if self.labels is not None and self.hours is not None:
            raise Refused("Give the budget in labels or in hours, not in both.")
        if self.labels is not None and not 1 <= self.labels <= MOST_LABELS:
            raise Refused(f"A budget has 1 to {MOST_LABELS:,} labels, not {self.labels:,}.")
        if self.hours is None:
            return self.labels
        if not 0 < self.hours <= MOST_HOURS:
            raise Refused(
                f"A budget has over 0 and up to {MOST_HOURS:,} hours, not {self.hours:g}."
            )
        return min(max(1, int(self.hours * 3600 / seconds_a_label)), MOST_LABELS)


def make_plan(rubric: Rubric, judge: Judge | None, given: Budget) -> LabelPlan:
    """`judge` defaults to the rubric's only judge, if it has one. Reads no hidden score."""
    reviewers_and_overlap(1, given.overlap)  # refuses an invalid overlap
    pace, limits = pace_of(rubric.project), limits_for(rubric)
    seconds = ASSUMED_SECONDS if pace is None else max(pace, 1.0)
    labels, judge = given.in_labels(seconds), judge or _only_judge(rubric)
    scored_gold = scored_gold_under(rubric, judge) if judge else None
    gold_set = scored_gold.gold_set if scored_gold else gold_set_for(rubric)
    share, curves, check = bad_share_in(gold_set), _curves(scored_gold), next_check_number(gold_set)
    under_way = _under_way(gold_set)
    labelled = len({gold_set.group[case_id] for case_id in under_way})
    unlabelled = {split: _unlabelled(rubric, split) for split in (Split.TUNE, Split.HELD_OUT)}
    a_case = float(budget.labels_a_case(share.value, given.overlap))
    rounds = _rounds(gold_set, int((labels or 0) / a_case), unlabelled, a_case)
    new = sum(each["cases"] for each in rounds if each["split"] == Split.HELD_OUT)
    cases = labelled + _new_groups(gold_set, under_way, unlabelled[Split.HELD_OUT], new)

    def need(of: ErrorCurves) -> budget.Need:
        terms = {"check": check, "labelled": labelled}
        return budget.labels_needed(of, share.plausible, limits, overlap=given.overlap, **terms)

    chance = None
    if curves and labels and cases:
        chance = float(chance_from_cases(curves, cases, share.plausible, limits, check).mean())
    plan: LabelPlan = {
        "rubric": str(rubric),
        "judge": str(judge) if judge else None,
        "limits": limits,
        "bad_share": share.value,
        "seconds_a_label": seconds,
        "pace_measured": pace is not None,
        "overlap": given.overlap,
        "held_out_labelled": labelled,
        "held_out_unlabelled": _new_groups(gold_set, under_way, unlabelled[Split.HELD_OUT]),
        "floor": need(FLAWLESS),
        "need": need(curves) if curves else None,
        "labels": labels,
        "rounds": rounds,
        "reach": budget.what_cases_prove(cases, share.value, limits, check) if labels else None,
        "chance": chance,
        "findings": [],
    }
    plan["findings"] = plan_in_words(plan, share, rubric.project.held_out)
    return plan


def open_plan(rubric: Rubric, plan: LabelPlan, actor: User | None) -> list[int]:
    """Open the plan's rounds, and return their numbers. Reviewers get them in that order."""
    if plan["labels"] is None:
        raise Refused("To open the rounds, give a budget in labels or hours.")
    if not plan["rounds"]:
        raise Refused(
            "There is no round to open: the budget is too small, or no case is unlabelled."
        )
    numbers = []
    for each in plan["rounds"]:
        # As a pilot, the round on tune can never be given held-out cases.
        pilot = each["split"] == Split.TUNE
        selection = Selection(split=each["split"], sample=each["cases"], pilot=pilot)
        opened, _ = open_round(
            rubric.project, [rubric], actor, overlap=plan["overlap"], selection=selection
        )
        numbers.append(opened.number)
    return numbers


def _only_judge(rubric: Rubric) -> Judge | None:
    judges = latest_judges(rubric.project)
    own = [each for each in judges if each.rubric.labels_version_id == rubric.labels_version_id]
    return own[0] if len(own) == 1 else None


def _curves(scored_gold: ScoredGoldSet | None) -> ErrorCurves | None:
    """None unless `tune` shows how the judge scores both good and bad answers."""
    if scored_gold is None:
        return None
    passed, failed = errors_on_grid(scored_gold.unaimed.scored())
    return plausible_curves(passed, failed) if passed.groups and failed.groups else None


def _under_way(gold_set: GoldSet) -> set[int]:
    """The held-out cases that a check will use once the open rounds are finished."""
    held_out = set[int]().union(*(batch.held_out for batch in gold_set.batches))
    drawn = set[int]().union(*(each.drawn for each in gold_set.sampling.draws))
    return {*gold_set.held_out, *gold_set.undecided} | (
        held_out & drawn & gold_set.sampling.waiting
    )


def _unlabelled(rubric: Rubric, split: str) -> list[int]:
    return draw(rubric.project, [rubric], Selection(split=split)).case_ids


def _rounds(
    gold_set: GoldSet, cases: int, unlabelled: dict[Split, list[int]], a_case: float
) -> list[PlannedRound]:
    waiting = gold_set.in_tune & gold_set.sampling.waiting
    on_tune = budget.cases_for_tune(cases, len({*gold_set.tune, *waiting} - gold_set.aimed))
    on_tune = min(on_tune, len(unlabelled[Split.TUNE]))
    sizes = {
        Split.TUNE: on_tune,
        Split.HELD_OUT: min(cases - on_tune, len(unlabelled[Split.HELD_OUT])),
    }
    return [
        {"split": split.value, "cases": size, "labels": round(size * a_case)}
        for split, size in sizes.items()
        if size
    ]


def _new_groups(
    gold_set: GoldSet, known: Collection[int], pool: list[int], sample: int | None = None
) -> int:
    """How many groups a sample of the pool adds to those of the known cases, on average."""
    old = {gold_set.group[case_id] for case_id in known}
    sizes = Counter(group for c in pool if (group := gold_set.group.get(c, c)) not in old)
    missed = 1 - sample / len(pool) if pool and sample is not None else 0.0
    return round(float((1 - missed ** np.array(list(sizes.values()))).sum()))
