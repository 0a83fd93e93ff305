"""What the next check could show, and what it lacks, said without reading a sealed score."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from accounts.plurals import counted
from labeling.rubrics import latest_version
from metrics.calibration import checks
from metrics.calibration.models import Calibration
from metrics.calibration.tuning import Tuning
from metrics.judge.definitions import outdated
from metrics.judge.runs import turns_of
from metrics.judge.scores import scores_of
from metrics.stats import phrases, verification
from metrics.stats.figures import Figure
from metrics.stats.groups import count_groups, group_means


@dataclass(frozen=True)
class Side:
    """One of the two error rates, and the words for it."""

    name: str
    acceptable: bool
    cases: str
    errs: str
    answers: str


SIDES = (
    Side("false_pass", False, "unacceptable", "passes", "bad answers"),
    Side("false_fail", True, "acceptable", "fails", "good answers"),
)

HOW_TO_SAMPLE = (
    "Open a round over the rest or over a random sample. If imported labels are a random sample "
    "already, record that on the calibration's page or with `round record-random`."
)


def obstacle(tuning: Tuning) -> str:
    """Why a check would show nothing now, if it would not."""
    standard, rubric = tuning.standard, tuning.standard.rubric
    if not standard.hidden.sealed:
        return "The project has no held-out cases, so there is nothing to check on."
    if not standard.held_out and standard.not_random:
        return (
            f"The {counted(len(standard.not_random), 'held-out case')} with gold cannot check it: "
            "they are neither all the held-out cases of their batch nor a random sample, so they "
            f"may be the easy ones. {HOW_TO_SAMPLE}"
        )
    if not standard.held_out:
        return f"No held-out case has gold under {rubric} yet, so there is nothing to check on."
    if (latest := latest_version(rubric.project, rubric.slug)) != rubric:
        return f"A check needs a version of the judge that works from {latest}."
    if changes := outdated(tuning.judge):
        return f"A check needs a new version of the judge, because {'; '.join(changes)}."
    if unseen := _still_to_run(tuning):
        cases = counted(len(unseen), "held-out case")
        return f"Run the judge before a check: it has yet to see {cases} with gold."
    if tuning.scored.isdisjoint(standard.held_out):
        return "The judge has no score for any held-out case with gold."
    return ""


def _still_to_run(tuning: Tuning) -> set[int]:
    """A score that an import left out is an error instead: the worst could have been left out."""
    lacking = set(tuning.standard.held_out) - tuning.scored - tuning.failed
    asked = [scores_of(*turn) for turn in turns_of(tuning.judge, 1)] if lacking else []
    return {c for c in lacking if any(c not in s.scored and c not in s.unscored for s in asked)}


def outlook(calibration: Calibration, tuning: Tuning) -> dict[str, Any]:
    number = checks.next_number(tuning.standard)
    spent = calibration.held_out and checks.known_check(tuning, calibration.threshold)
    sides = {side.name: _side(side, calibration, tuning, number) for side in SIDES}
    blocked = obstacle(tuning)
    chance = None if spent or blocked else math.prod(side["chance"] for side in sides.values())
    return {
        "next_check": number,
        "level": verification.level(number),
        "obstacle": blocked,
        "chance_to_pass": chance,
        **sides,
        "forecast": "" if chance is None else _forecast(number, chance, sides),
        "missing": [sentence for side in sides.values() if (sentence := side["missing"])],
    }


def _side(side: Side, calibration: Calibration, tuning: Tuning, number: int) -> dict[str, Any]:
    rate = Figure(**calibration.tune[f"{side.name}_rate"])
    limit = getattr(calibration, f"max_{side.name}")
    groups, lost = _held_out_groups(side, tuning)
    expected = rate.value or 0.0
    errors = lost + expected * (groups - lost)
    reached, seen = False, 0.0
    if calibration.held_out and groups:
        # The errors that a check has seen stay in the set, however it grows.
        seen = calibration.held_out.totals[f"{side.name}_rate"]["value"] or 0.0
        errors, reached = seen * groups, calibration.held_out.totals[f"{side.name}_bound"] < limit
    more = 0 if reached else verification.groups_needed(expected, limit, number, groups, errors)
    labelled = _cases_to_label(side, tuning, more) if more else more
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


def _held_out_groups(side: Side, tuning: Tuning) -> tuple[int, float]:
    """How many groups a check would have on this side, and how many are errors already."""
    standard = tuning.standard
    no_error = tuning.scored | _still_to_run(tuning)
    blanked = standard.judged(standard.held_out, dict.fromkeys(no_error, 0.0))
    strict = checks.with_excluded(standard, blanked)
    here = strict.where(strict.acceptable == side.acceptable)
    lost = group_means(np.isnan(here.scores), here.groups)
    return len(lost), float(lost.sum())


def _cases_to_label(side: Side, tuning: Tuning, groups: int) -> int | None:
    """How many held-out cases it takes to come by that many groups, at the mix seen so far."""
    standard = tuning.standard
    seen = standard.judged(standard.tune + standard.held_out, {})
    found = count_groups(seen.groups[seen.acceptable == side.acceptable])
    return math.ceil(groups * len(seen.groups) / found) if found else None


def _erred(side: Side, totals: dict[str, Any]) -> str:
    errors = totals[side.name]
    cases = errors + totals["true_pass" if side.acceptable else "true_fail"]
    rate = Figure(**totals[f"{side.name}_rate"])
    return f"{side.errs} {phrases.how_many(errors, cases, rate, side.answers)}"


def _missing(
    side: Side, tune: dict[str, Any], limit: float, more: int | None, cases: int | None
) -> str:
    rate = Figure(**tune[f"{side.name}_rate"])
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


def _forecast(number: int, chance: float, sides: dict[str, dict[str, Any]]) -> str:
    if 0.01 <= chance <= 0.99:
        odds = f"about {round(100 * chance)} in 100"
    else:
        odds = "under 1 in 100" if chance < 0.01 else "over 99 in 100"
    false_pass, false_fail = (phrases.at_most(side["reachable_bound"]) for side in sides.values())
    return (
        f"The chance that check {number} meets the limits is {odds}. If the rates on tune hold, it "
        f"will bound false passes at {false_pass} in 100 and false fails at {false_fail} in 100."
    )
