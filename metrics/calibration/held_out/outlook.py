"""What the next check could show, and what it lacks, said without reading a sealed score."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from goldsmith_core.plurals import counted
from labeling.rubrics.versions import latest_version
from metrics.calibration.held_out import checks
from metrics.calibration.models import Calibration
from metrics.calibration.report_types import CheckOutlook, RateOutlook, StoredConfusion
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.judge.definitions import outdated
from metrics.runs.runs import turns_of
from metrics.runs.scores import scores_of
from metrics.stats import phrases, verification
from metrics.stats.figures import Figure
from metrics.stats.groups import count_groups, group_means


@dataclass(frozen=True)
class Side:
    """One of the two error rates, and the words for it."""

    name: Literal["false_pass", "false_fail"]
    acceptable: bool
    cases: str
    errs: str
    answers: str

    def rate_in(self, totals: StoredConfusion) -> Figure:
        return Figure(**totals["false_fail_rate" if self.acceptable else "false_pass_rate"])


SIDES = (
    Side("false_pass", False, "unacceptable", "passes", "bad answers"),
    Side("false_fail", True, "acceptable", "fails", "good answers"),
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
    if (latest := latest_version(rubric.project, rubric.slug)) != rubric:
        return f"A check needs a version of the judge that works from {latest}."
    if changes := outdated(scored_gold.judge):
        return f"A check needs a new version of the judge, because {'; '.join(changes)}."
    if unseen := _still_to_run(scored_gold):
        cases = counted(len(unseen), "held-out case")
        return f"Run the judge before a check: it has yet to see {cases} with gold."
    if scored_gold.scored.isdisjoint(gold_set.held_out):
        return "The judge has no score for any held-out case with gold."
    return ""


def _still_to_run(scored_gold: ScoredGoldSet) -> set[int]:
    """Held-out cases that a run has yet to score.

    A score missing from an import counts as an error instead, or leaving out the worst would help.
    """
    lacking = set(scored_gold.gold_set.held_out) - scored_gold.scored - scored_gold.failed
    asked = [scores_of(*turn) for turn in turns_of(scored_gold.judge, 1)] if lacking else []
    return {c for c in lacking if any(c not in s.scored and c not in s.unscored for s in asked)}


def outlook(calibration: Calibration, scored_gold: ScoredGoldSet) -> CheckOutlook:
    number = checks.next_check_number(scored_gold.gold_set)
    spent = calibration.held_out and checks.known_check(scored_gold, calibration.threshold)
    sides: dict[str, RateOutlook] = {
        side.name: _side(side, calibration, scored_gold, number) for side in SIDES
    }
    blocked = obstacle(scored_gold)
    chance = None if spent or blocked else math.prod(side["chance"] for side in sides.values())
    return {
        "next_check": number,
        "level": verification.level(number),
        "obstacle": blocked,
        "chance_to_pass": chance,
        "false_pass": sides["false_pass"],
        "false_fail": sides["false_fail"],
        "forecast": "" if chance is None else _forecast(number, chance, sides),
        "missing": [sentence for side in sides.values() if (sentence := side["missing"])],
    }


def _side(
    side: Side, calibration: Calibration, scored_gold: ScoredGoldSet, number: int
) -> RateOutlook:
    rate = side.rate_in(calibration.tune)
    limit = getattr(calibration, f"max_{side.name}")
    groups, lost = _held_out_groups(side, scored_gold)
    expected = rate.value or 0.0
    errors = lost + expected * (groups - lost)
    reached, seen = False, 0.0
    if calibration.held_out and groups:
        # The errors that a check has seen stay in the set, however it grows.
        seen = calibration.held_out.totals[f"{side.name}_rate"]["value"] or 0.0
        errors, reached = seen * groups, calibration.held_out.totals[f"{side.name}_bound"] < limit
    more = 0 if reached else verification.groups_needed(expected, limit, number, groups, errors)
    labelled = _cases_to_label(side, scored_gold, more) if more else more
    missing = _missing(side, calibration.tune, limit, more, labelled)
    if calibration.held_out and more and seen >= limit:
        erred = _erred(side, calibration.held_out.totals)
        missing += f" But in the check it {erred}, so more cases may not help."
    return {
        "groups": groups,
        "lost": lost,
        "reachable_bound": verification.reachable_bound(expected, groups, number, lost),
        "chance": verification.chance_to_pass(rate, groups, limit, number, lost),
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
    seen = gold_set.judged(gold_set.tune + gold_set.held_out, {})
    found = count_groups(seen.groups[seen.acceptable == side.acceptable])
    return math.ceil(groups * len(seen.groups) / found) if found else None


def _erred(side: Side, totals: StoredConfusion) -> str:
    errors = totals[side.name]
    cases = errors + totals["true_pass" if side.acceptable else "true_fail"]
    rate = side.rate_in(totals)
    return f"{side.errs} {phrases.how_many(errors, cases, rate, side.answers)}"


def _missing(
    side: Side, tune: StoredConfusion, limit: float, more: int | None, cases: int | None
) -> str:
    rate = side.rate_in(tune)
    if more is None and rate.low > limit:
        return (
            f"On tune the judge {_erred(side, tune)}, so more labels will not bring the bound "
            f"under {phrases.limit(limit)}: change the judge, the threshold or the limit."
        )
    if more is None:
        kind = "good" if side.acceptable else "bad"
        return (
            f"On tune the judge {_erred(side, tune)}. That is too few {kind} cases to say whether "
            f"its true rate is under {phrases.limit(limit)}, or how many labels would show it."
        )
    if not more:
        return ""
    needed = counted(phrases.roughly(more), f"more {side.cases} held-out case")
    assumed = "the judge gets them all right" if rate.value is None else "the rate on tune holds"
    bound = f"A {side.name.replace('_', '-')} bound under {phrases.limit(limit)}"
    sentence = f"{bound} takes about {needed} with new inputs, if {assumed}."
    if not cases:
        return sentence
    effort = f"labelling about {phrases.roughly(cases):,} more held-out cases"
    return f"{sentence} At the mix so far, that means {effort}."


def _forecast(number: int, chance: float, sides: dict[str, RateOutlook]) -> str:
    if 0.01 <= chance <= 0.99:
        odds = f"about {round(100 * chance)} in 100"
    else:
        odds = "under 1 in 100" if chance < 0.01 else "over 99 in 100"
    false_pass, false_fail = (phrases.at_most(side["reachable_bound"]) for side in sides.values())
    return (
        f"The chance that check {number} meets the limits is {odds}. If the rates on tune hold, it "
        f"will bound false passes at {false_pass} in 100 and false fails at {false_fail} in 100."
    )
