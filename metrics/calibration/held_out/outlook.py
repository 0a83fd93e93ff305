"""What the next check could show, and what it lacks, said without reading a sealed score."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from goldsmith_core.plurals import counted
from labeling.rounds.overlap import second_labels_awaited
from labeling.rubrics.versions import latest_rubric
from labeling.sheets.sampling import passed_over
from metrics.calibration.gold_set import GoldSet
from metrics.calibration.held_out import checks
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.judge.definitions import outdated
from metrics.runs.runs import turns_of
from metrics.runs.scores import scores_of
from metrics.stats import phrases, verification
from metrics.stats.confusion import error_rates
from metrics.stats.figures import Figure
from metrics.stats.groups import group_means
from metrics.stats.proof.choosing import FALSE_FAIL_SHARE, FALSE_PASS_SHARE, errors_on_grid
from metrics.stats.proof.power import (
    FLAWLESS,
    chance_to_verify,
    most_errors,
    most_promising_threshold,
    plausible_curves,
)
from metrics.stats.thresholds import Limits


@dataclass(frozen=True)
class Side:
    """What the next check could show about one of the two error rates."""

    groups: int
    lost: float  # groups that count as errors whatever the judge says, such as excluded cases
    reachable_bound: float
    chance: float


@dataclass(frozen=True)
class Outlook:
    number: int
    false_pass: Side
    false_fail: Side
    # Of being verified. 0 if no outcome could be, and None if `tune` has too little gold to say.
    chance: float | None
    forecast: str


HOW_TO_SAMPLE = (
    "Open a round over the rest or over a random sample. If imported labels are a random sample "
    "already, record that on the judge's report or with `round record-random`."
)


def obstacle(scored_gold: ScoredGoldSet, *, after_a_run: bool = False) -> str:
    """Why a held-out check cannot be made now, or once the judge has been run. Empty if it can."""
    gold_set, rubric = scored_gold.gold_set, scored_gold.gold_set.rubric
    if not gold_set.hidden.sealed:
        return "The project has no held-out cases, so there is nothing to check on."
    if not gold_set.held_out and gold_set.not_random:
        return (
            f"The {counted(len(gold_set.not_random), 'held-out case')} with gold cannot check it: "
            "they are neither all the held-out cases of their batch nor a random sample, so they "
            f"may be the easy ones. {HOW_TO_SAMPLE}"
        )
    if not gold_set.held_out:
        return f"No held-out case has gold under {rubric} yet, so there is nothing to check on."
    seconds = second_labels_awaited(rubric.project_id).values_list("case", flat=True)
    if waiting := _waiting_among(gold_set, seconds):
        cases = counted(waiting, "held-out case waits", "held-out cases wait")
        return (
            f"A check would now leave out bad answers, because {cases} for a second label. Finish "
            "the round, or close it."
        )
    if waiting := _waiting_among(gold_set, passed_over(rubric.project_id)):
        cases = counted(waiting, "held-out case")
        return (
            f"A check would now leave out the hard answers, because {cases} came back on a sheet "
            "without a label. Have them labelled, at the desk or on another sheet."
        )
    if (latest := latest_rubric(rubric.project, rubric.slug)) != rubric:
        return f"A check needs a version of the judge that uses {latest}."
    if changes := outdated(scored_gold.judge):
        return f"A check needs a new version of the judge, because {'; '.join(changes)}."
    if void := checks.void_check(scored_gold):
        return f"A check needs a changed judge, because {void.void}."
    if unseen := still_to_run(scored_gold):
        cases = counted(len(unseen), "held-out case")
        return "" if after_a_run else f"Run the judge before a check: it has yet to see {cases}."
    if scored_gold.scored.isdisjoint(gold_set.held_out):
        return "The judge has no score for any held-out case with gold."
    return ""


def _waiting_among(gold_set: GoldSet, case_ids: Iterable[int]) -> int:
    """How many of these a check would use, if they did not wait for labels."""
    if not gold_set.waiting:
        return 0
    return len(gold_set.sampling.waiting.intersection(case_ids, gold_set.undecided))


def still_to_run(scored_gold: ScoredGoldSet) -> set[int]:
    """Held-out cases that a run has yet to score.

    A score missing from an import counts as an error instead, or a lead could leave the worst
    scores out.
    """
    lacking = set(scored_gold.gold_set.held_out) - scored_gold.scored - scored_gold.failed
    asked = [scores_of(*turn) for turn in turns_of(scored_gold.judge, 1)] if lacking else []
    return {c for c in lacking if any(c not in s.scored and c not in s.unscored for s in asked)}


def outlook(scored_gold: ScoredGoldSet, limits: Limits, fixed: float | None) -> Outlook:
    """The next check chooses the threshold, unless one is `fixed`."""
    number, tune = checks.next_check_number(scored_gold.gold_set), scored_gold.unaimed.scored()
    passed, failed = errors_on_grid(tune)
    threshold = most_promising_threshold(passed, failed, limits) if fixed is None else fixed
    shares = (FALSE_PASS_SHARE, FALSE_FAIL_SHARE) if fixed is None else (1.0, 1.0)
    sides = zip(
        _groups(scored_gold), error_rates(tune, threshold), limits.rates, shares, strict=True
    )
    bad, good = (_side(*groups, rate, limit, number, share) for groups, rate, limit, share in sides)
    is_known, chance = bool(passed.groups and failed.groups), bad.chance * good.chance
    if fixed is None:
        curves = plausible_curves(passed, failed) if is_known else FLAWLESS
        lost = math.ceil(bad.lost), math.ceil(good.lost)
        chance = float(
            chance_to_verify(curves, bad.groups, good.groups, limits, number, lost).mean()
        )
    if not chance:
        forecast = (
            f"With {counted(bad.groups, 'bad answer')} and {counted(good.groups, 'good one')} held "
            f"out, no outcome of check {number} could verify the judge. It would only measure how "
            "often it can be wrong."
        )
    elif is_known:
        forecast = f"The chance that check {number} verifies the judge is {phrases.odds(chance)}."
    else:
        tail = shares[0] * verification.level(number)
        allowed = int(most_errors(bad.groups, limits.max_false_pass, tail) - bad.lost)
        forecast = (
            f"Check {number} can verify the judge if it passes "
            f"{f'at most {allowed:,}' if allowed else 'none'} of "
            f"{counted(bad.groups, 'independent bad answer')}. Too few other answers have a "
            "verdict and a score to say how likely that is."
        )
    return Outlook(number, bad, good, chance if is_known or not chance else None, forecast)


def _side(groups: int, lost: float, tune: Figure, limit: float, number: int, share: float) -> Side:
    bound = verification.reachable_bound(tune.value or 0.0, groups, number, lost, share)
    chance = verification.chance_to_pass(tune, groups, limit, number, lost, share)
    return Side(groups, lost, bound, chance)


def _groups(scored_gold: ScoredGoldSet) -> list[tuple[int, float]]:
    """For bad answers and for good: a check's groups, and how many of them are errors already."""
    gold_set = scored_gold.gold_set
    no_error = scored_gold.scored | still_to_run(scored_gold)
    blanked = gold_set.judged(gold_set.held_out, dict.fromkeys(no_error, 0.0))
    strict = checks.with_excluded(gold_set, blanked)
    sides = (strict.where(~strict.acceptable), strict.where(strict.acceptable))
    lost = [group_means(np.isnan(side.scores), side.groups) for side in sides]
    return [(len(each), float(each.sum())) for each in lost]
