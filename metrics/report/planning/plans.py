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
from labeling.rounds.selection import Selection, draw
from metrics.calibration.gold_set import GoldSet, gold_set_for
from metrics.judge.judges import latest_judges
from metrics.judge.models import Judge
from metrics.report.planning.labels_needed import LabelsNeeded
from metrics.report.planning.plan_types import LabelPlan, PlannedRound
from metrics.report.planning.plan_wording import budget_in_words, details_of
from metrics.report.result import JudgeResult
from metrics.report.reviewers.agreement import scored_gold_under
from metrics.stats.proof import budget
from metrics.stats.proof.power import chance_from_cases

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
    judge = judge or _only_judge(rubric)
    result = JudgeResult(scored_gold_under(rubric, judge)) if judge else None
    gold_set = result.scored_gold.gold_set if result else gold_set_for(rubric)
    needed = LabelsNeeded(gold_set, result, given.overlap)
    labels, share = given.in_labels(needed.seconds_a_label), needed.share
    pools = {split: unlabelled(rubric, split) for split in (Split.TUNE, Split.HELD_OUT)}
    rounds = _rounds(
        gold_set, int((labels or 0) / needed.labels_a_case), pools, needed.labels_a_case
    )
    new = sum(each["cases"] for each in rounds if each["split"] == Split.HELD_OUT)
    cases = needed.labelled + _new_groups(gold_set, needed.under_way, pools[Split.HELD_OUT], new)
    terms, chance = (needed.limits, needed.check), None
    if needed.curves and labels and cases:
        chance = float(chance_from_cases(needed.curves, cases, share.plausible, *terms).mean())
    plan: LabelPlan = {
        "rubric": str(rubric),
        "judge": str(judge) if judge else None,
        "limits": needed.limits,
        "bad_share": share.value,
        "seconds_a_label": needed.seconds_a_label,
        "pace_measured": needed.pace is not None,
        "overlap": given.overlap,
        "held_out_labelled": needed.labelled,
        "held_out_unlabelled": _new_groups(gold_set, needed.under_way, pools[Split.HELD_OUT]),
        "labels_needed": needed.labels,
        "floor": needed.floor,
        "need": needed.need,
        "labels": labels,
        "rounds": rounds,
        "reach": budget.what_cases_prove(cases, share.value, *terms) if labels else None,
        "chance": chance,
        "headline": needed.headline,
        "budget": "",
        "findings": [],
    }
    plan["budget"], plan["findings"] = budget_in_words(plan, needed), details_of(plan, needed)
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


def unlabelled(rubric: Rubric, split: str) -> list[int]:
    return draw(rubric.project, [rubric], Selection(split=split)).case_ids


def _rounds(
    gold_set: GoldSet, cases: int, pools: dict[Split, list[int]], a_case: float
) -> list[PlannedRound]:
    waiting = gold_set.in_tune & gold_set.sampling.waiting
    on_tune = budget.cases_for_tune(cases, len({*gold_set.tune, *waiting} - gold_set.aimed))
    held_out = min(cases - min(on_tune, len(pools[Split.TUNE])), len(pools[Split.HELD_OUT]))
    # What the held-out cases leave of the budget measures the judge on `tune`.
    sizes = {Split.TUNE: min(cases - held_out, len(pools[Split.TUNE])), Split.HELD_OUT: held_out}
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
