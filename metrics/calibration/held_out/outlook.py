"""What the next check could show, and what it lacks, said without reading a sealed score."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from goldsmith_core.plurals import counted
from labeling.rounds.overlap import second_labels_awaited
from labeling.rubrics.versions import latest_rubric
from metrics.calibration.gold_set import GoldSet
from metrics.calibration.held_out import checks
from metrics.calibration.models import Calibration
from metrics.calibration.report_types import CheckOutlook, RateOutlook, StoredConfusion
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.judge.definitions import outdated
from metrics.runs.runs import turns_of
from metrics.runs.scores import scores_of
from metrics.stats import phrases, verification
from metrics.stats.confusion import confusion
from metrics.stats.figures import Figure, plain
from metrics.stats.groups import count_groups, group_means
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
    """One of the two error rates, and the words for it."""

    name: Literal["false_pass", "false_fail"]
    acceptable: bool
    cases: str
    errs: str
    answers: str
    share: float  # of the level, in a check that chooses the threshold

    def rate_in(self, totals: StoredConfusion) -> Figure:
        return Figure(**totals["false_fail_rate" if self.acceptable else "false_pass_rate"])


SIDES = (
    Side("false_pass", False, "unacceptable", "passes", "bad answers", FALSE_PASS_SHARE),
    Side("false_fail", True, "acceptable", "fails", "good answers", FALSE_FAIL_SHARE),
)

HOW_TO_SAMPLE = (
    "Open a round over the rest or over a random sample. If imported labels are a random sample "
    "already, record that on the calibration's page or with `round record-random`."
)


def obstacle(scored_gold: ScoredGoldSet) -> str:
    """Why a held-out check cannot be made now. Empty if it can."""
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
    if waiting := _awaiting_a_second_label(gold_set):
        cases = counted(waiting, "held-out case waits", "held-out cases wait")
        return (
            f"A check would now leave out bad answers, because {cases} for a second label. Finish "
            "the round, or close it."
        )
    if (latest := latest_rubric(rubric.project, rubric.slug)) != rubric:
        return f"A check needs a version of the judge that uses {latest}."
    if changes := outdated(scored_gold.judge):
        return f"A check needs a new version of the judge, because {'; '.join(changes)}."
    if unseen := _still_to_run(scored_gold):
        cases = counted(len(unseen), "held-out case")
        return f"Run the judge before a check: it has yet to see {cases} with gold."
    if scored_gold.scored.isdisjoint(gold_set.held_out):
        return "The judge has no score for any held-out case with gold."
    return ""


def _awaiting_a_second_label(gold_set: GoldSet) -> int:
    if not gold_set.waiting:
        return 0
    awaited = second_labels_awaited(gold_set.rubric.project_id).values_list("case", flat=True)
    return len(gold_set.sampling.waiting.intersection(awaited, gold_set.undecided))


def _still_to_run(scored_gold: ScoredGoldSet) -> set[int]:
    """Held-out cases that a run has yet to score.

    A score missing from an import counts as an error instead, or a lead could leave the worst
    scores out.
    """
    lacking = set(scored_gold.gold_set.held_out) - scored_gold.scored - scored_gold.failed
    asked = [scores_of(*turn) for turn in turns_of(scored_gold.judge, 1)] if lacking else []
    return {c for c in lacking if any(c not in s.scored and c not in s.unscored for s in asked)}


def outlook(calibration: Calibration, scored_gold: ScoredGoldSet) -> CheckOutlook:
    """The next check chooses the threshold, unless the calibration's was set by hand."""
    number, limits = checks.next_check_number(scored_gold.gold_set), calibration.limits
    fixed = calibration.threshold if calibration.by_hand else None
    spent = calibration.held_out and checks.known_check(scored_gold, fixed, limits)
    tune = calibration.tune
    if fixed is None:
        threshold = most_promising_threshold(*errors_on_grid(scored_gold.unaimed.scored()), limits)
        tune = plain(confusion(scored_gold.unaimed, threshold))
    false_pass, false_fail = (_side(side, calibration, tune, scored_gold, number) for side in SIDES)
    blocked, chance, forecast = obstacle(scored_gold), None, ""
    if not (spent or blocked):
        chance = false_pass["chance"] * false_fail["chance"]
        if fixed is None:
            chance = _chance_when_choosing(scored_gold, false_pass, false_fail, limits, number)
        forecast = _forecast(number, chance, false_pass, false_fail, limits)
    return {
        "next_check": number,
        "level": verification.level(number),
        "obstacle": blocked,
        "chance_to_pass": chance,
        "false_pass": false_pass,
        "false_fail": false_fail,
        "forecast": forecast,
        "missing": [side["missing"] for side in (false_pass, false_fail) if side["missing"]],
    }


def _chance_when_choosing(
    scored_gold: ScoredGoldSet, bad: RateOutlook, good: RateOutlook, limits: Limits, number: int
) -> float | None:
    """None if the check could pass, and `tune` has too little gold to say how likely that is."""
    passed, failed = errors_on_grid(scored_gold.unaimed.scored())
    is_known = bool(passed.groups and failed.groups)
    curves = plausible_curves(passed, failed) if is_known else FLAWLESS
    lost = math.ceil(bad["lost"]), math.ceil(good["lost"])
    chance = chance_to_verify(curves, bad["groups"], good["groups"], limits, number, lost).mean()
    return float(chance) if is_known or not chance else None


def _side(
    side: Side,
    calibration: Calibration,
    tune: StoredConfusion,
    scored_gold: ScoredGoldSet,
    number: int,
) -> RateOutlook:
    check, share = calibration.held_out, 1.0 if calibration.by_hand else side.share
    if check and not (
        calibration.by_hand or check.chose_threshold or check.meets(calibration.limits)
    ):
        check = None  # it missed at a fixed threshold, which the next check need not choose
    source, known = "on tune", tune
    if check and side.rate_in(tune).value is None:
        source, known = "in the check", check.totals
    rate, limit = side.rate_in(known), getattr(calibration, f"max_{side.name}")
    groups, lost = _held_out_groups(side, scored_gold)
    expected = rate.value or 0.0
    errors = lost + expected * (groups - lost)
    reached, seen = False, 0.0
    if check and groups:
        # The errors that a check has seen stay in the set, however it grows.
        seen = side.rate_in(check.totals).value or 0.0
        errors = seen * groups
        reached = check.stated(calibration.limits).covers_each(calibration.limits)[side.acceptable]
    more = (
        0 if reached else verification.groups_needed(expected, limit, number, groups, errors, share)
    )
    labelled = _cases_to_label(side, scored_gold, more) if more else more
    missing = _missing(side, known, source, limit, more, labelled)
    if check and more and seen >= limit:
        missing += f" But in the check it {_erred(side, check.totals)}, so more cases may not help."
    return {
        "groups": groups,
        "lost": lost,
        "reachable_bound": verification.reachable_bound(expected, groups, number, lost, share),
        "chance": verification.chance_to_pass(
            side.rate_in(tune), groups, limit, number, lost, share
        ),
        "more_needed": more,
        "cases_to_label": labelled,
        "missing": missing,
    }


def _held_out_groups(side: Side, scored_gold: ScoredGoldSet) -> tuple[int, float]:
    """How many groups a check would have on this side, and how many are errors already."""
    gold_set = scored_gold.gold_set
    no_error = scored_gold.scored | _still_to_run(scored_gold)
    blanked = gold_set.judged(gold_set.held_out, dict.fromkeys(no_error, 0.0))
    strict = checks.with_excluded(gold_set, blanked)
    here = strict.where(strict.acceptable == side.acceptable)
    lost = group_means(np.isnan(here.scores), here.groups)
    return len(lost), float(lost.sum())


def _cases_to_label(side: Side, scored_gold: ScoredGoldSet, groups: int) -> int | None:
    """How many held-out cases it takes to come by that many groups, at the mix seen so far."""
    gold_set = scored_gold.gold_set
    seen = gold_set.judged(scored_gold.unaimed_cases + gold_set.held_out, {})
    found = count_groups(seen.groups[seen.acceptable == side.acceptable])
    return math.ceil(groups * len(seen.groups) / found) if found else None


def _erred(side: Side, totals: StoredConfusion) -> str:
    errors = totals[side.name]
    cases = errors + totals["true_pass" if side.acceptable else "true_fail"]
    rate = side.rate_in(totals)
    return f"{side.errs} {phrases.how_many(errors, cases, rate, side.answers)}"


def _missing(
    side: Side,
    totals: StoredConfusion,
    source: str,
    limit: float,
    more: int | None,
    cases: int | None,
) -> str:
    """`source` says where `totals` are from, such as "on tune"."""
    rate = side.rate_in(totals)
    erred = f"{source.capitalize()} the judge {_erred(side, totals)}"
    if more is None and rate.low > limit:
        return (
            f"{erred}, so more labels will not bring the bound "
            f"under {phrases.limit(limit)}: change the judge, the threshold or the limit."
        )
    if more is None:
        kind = "good" if side.acceptable else "bad"
        return (
            f"{erred}. That is too few {kind} cases to say whether "
            f"its true rate is under {phrases.limit(limit)}, or how many labels would show it."
        )
    if not more:
        return ""
    needed = counted(phrases.roughly(more), f"more {side.cases} held-out case")
    assumed = "the judge gets them all right" if rate.value is None else f"the rate {source} holds"
    bound = f"A {side.name.replace('_', '-')} bound under {phrases.limit(limit)}"
    sentence = f"{bound} takes about {needed} with new inputs, if {assumed}."
    if not cases:
        return sentence
    effort = f"labelling about {phrases.roughly(cases):,} more held-out cases"
    return f"{sentence} At the mix so far, that means {effort}."


def _forecast(
    number: int, chance: float | None, bad: RateOutlook, good: RateOutlook, limits: Limits
) -> str:
    if chance is None:
        tail = FALSE_PASS_SHARE * verification.level(number)
        allowed = int(most_errors(bad["groups"], limits.max_false_pass, tail) - bad["lost"])
        return (
            f"Tune has too little gold to say how likely check {number} is to meet the limits. It "
            f"can, if the judge passes {f'at most {allowed:,}' if allowed else 'none'} of "
            f"{counted(bad['groups'], 'independent bad answer')}."
        )
    false_pass, false_fail = (phrases.at_most(side["reachable_bound"]) for side in (bad, good))
    return (
        f"The chance that check {number} meets the limits is {phrases.odds(chance)}. If the rates "
        f"on tune hold, its cases are enough for limits of {false_pass}% false passes and "
        f"{false_fail}% false fails."
    )
