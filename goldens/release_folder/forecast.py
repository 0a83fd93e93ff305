"""What a release's test will catch and cost, in words."""

from collections.abc import Mapping
from typing import Any

from goldens.runtime.baseline import BASELINE_ANSWERS
from goldens.runtime.comparisons import MOST_ANSWERS, Plan
from goldens.runtime.obstacles import why_it_cannot_judge
from goldens.runtime.power import drop_in_words, in_points, smallest_drop
from goldsmith_core.plurals import counted

USUAL_ANSWERS = 1.8  # per input, for an unchanged application; see benchmarks/gate_alarms.py


def forecast_of(plan: Plan, cost: Mapping[str, Any] | None) -> list[str]:
    """`cost` is the judge's cost per case, from the metric card."""
    if obstacle := why_it_cannot_judge(plan):
        return [f"Its test cannot judge an application, so it always fails. {obstacle}"]
    every = {question["golden"] for question in plan["questions"]}
    merge = {question["golden"] for question in plan["questions"] if question["merge_gate"]}
    sentences = _of_a_run(plan, cost, "A run", every, len(plan["tune"]))
    if merge != every:
        sentences += _of_a_run(plan, cost, "A merge-gate run", merge, 0)
    if plan["stated_baseline"] is None:
        answers = BASELINE_ANSWERS * len(every)
        sentences.append(
            f"The first run outside CI records that baseline, from {answers:,} answers"
            f"{_price(cost, answers)}."
        )
    return sentences


def forecast_of_several(
    plans: Mapping[str, Plan], costs: Mapping[str, Mapping[str, Any] | None]
) -> list[str]:
    """Both are by judge."""
    falls, prices, inputs = [], [], 0
    for name, plan in plans.items():
        every = {question["golden"] for question in plan["questions"]}
        drop, inputs = smallest_drop(plan, every, BASELINE_ANSWERS), max(inputs, len(every))
        falls.append(f"{name}, {in_points(drop) if drop else 'not reliably even a large one'}")
        if price := _price(costs[name], round(USUAL_ANSWERS * len(every)) + len(plan["tune"])):
            prices.append(f"{name}{price.replace(' for the judge', '')}")
    return [
        "Once it has a baseline from your application, a run catches these falls in a judge's pass "
        f"rate, 4 times in 5: {'; '.join(falls)}.",
        f"It asks each of {counted(inputs, 'input')} once, and up to {MOST_ANSWERS} times if a "
        f"pass rate looks low. The first run outside CI asks each {BASELINE_ANSWERS} times, to "
        "record that baseline.",
        *([f"A usual run pays for {', '.join(prices)}."] if prices else []),
    ]


def _of_a_run(
    plan: Plan, cost: Mapping[str, Any] | None, run: str, names: set[str], rescored: int
) -> list[str]:
    opening, now = f"{run} over {counted(len(names), 'input')}", smallest_drop(plan, names)
    if plan["stated_baseline"] is not None:
        price = _price(cost, len(names) + rescored)
        return [f"{opening} {drop_in_words(now)}.", f"It takes {len(names):,} answers{price}."]
    later = drop_in_words(smallest_drop(plan, names, BASELINE_ANSWERS))
    usual = round(USUAL_ANSWERS * len(names))
    return [
        f"{opening} {later}, once it has a baseline from your application.",
        f"Until then it {drop_in_words(now).removesuffix(' in the pass rate, 4 times in 5')}.",
        f"It takes about {usual:,} answers on average{_price(cost, usual + rescored)}, and at most "
        f"{MOST_ANSWERS * len(names):,}.",
    ]


def _price(cost: Mapping[str, Any] | None, cases: int) -> str:
    if not cost:
        return ""
    if cost["dollars"] is None:
        return f" ({cost['tokens'] * cases:,} tokens for the judge)"
    return f" (${max(float(cost['dollars']) * cases, 0.01):,.2f} for the judge)"
