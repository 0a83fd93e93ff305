"""How small a drop a run would catch, by the normal approximation to its test."""

import math
from collections.abc import Collection
from statistics import NormalDist
from typing import Any

from goldens.runtime.comparisons import DROPPED, MOST_ANSWERS, Plan, share_of

# For 80% power, plus a margin for the runs that stop after one answer per input.
FOR_POWER = NormalDist().inv_cdf(0.8) + 0.2
FEWEST_FALLEN = 6  # a drop must equal at least this many inputs going from pass to fail


def smallest_drop(
    plan: Plan, names: Collection[str], baseline_answers: int | None = None
) -> float | None:
    """The fall in the pass rate that four runs in five would catch, if there is one.

    `baseline_answers` assumes a future baseline with that many answers per input.
    """
    asked = [question for question in plan["questions"] if question["golden"] in names]
    if (rate := plan["stated_baseline"]) is not None:
        inputs, answers = len(asked), 1
        passing, spread, of_baseline = inputs * rate, inputs * rate * (1 - rate), 0.0
    else:
        known = [row for question in asked if (row := _baseline_of(plan, question))]
        if not known:
            return None
        mean = sum(rate for rate, _, _ in known) / len(known)
        if baseline_answers:
            known = [(mean, baseline_answers, None)] * len(asked)
        spreads = [(mean * (1 - mean) if own is None else own, of) for _, of, own in known]
        inputs, answers, passing = len(known), MOST_ANSWERS, mean * len(known)
        spread, of_baseline = sum(s for s, _ in spreads), sum(s / of for s, of in spreads)
    standard_errors = NormalDist().inv_cdf(1 - share_of(DROPPED, plan)) + FOR_POWER
    for percent in range(1, 101):
        share = percent / 100  # of the passing answers, which now fail
        of_run = (1 - share) * (spread + share * (passing - spread)) / answers
        needed = standard_errors * math.sqrt(of_baseline + of_run)
        if share * passing >= max(needed, FEWEST_FALLEN):
            return float(share * passing / inputs)
    return None


def drop_in_words(drop: float | None) -> str:
    if drop is None:
        return "cannot be relied on to catch even a large fall in the pass rate"
    return f"catches a fall of {in_points(drop)} in the pass rate, 4 times in 5"


def in_points(drop: float) -> str:
    points = math.ceil(round(100 * drop, 6))
    return f"{points} point{'s' * (points != 1)}"


def _baseline_of(plan: Plan, question: Any) -> tuple[float, int, float | None] | None:
    """An input's pass rate, how many answers it rests on, and their variance if that is known."""
    if question["held_out"]:
        return plan["held_out"]["passed"] / plan["held_out"]["of"], 1, None
    passed, of = question["passed"], question["of"]
    if not of:
        return None
    return passed / of, of, passed * (of - passed) / (of * (of - 1)) if of > 1 else None
