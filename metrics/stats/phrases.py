"""Figures in words. A bound is rounded outward, so that a sentence never claims too much."""

import math
from collections.abc import Mapping
from typing import Any

from metrics.stats.figures import Figure

PLAIN_COUNTS_UNDER = 100
SIDES = (("false_pass", "true_fail", "False passes"), ("false_fail", "true_pass", "False fails"))


def roughly(count: int) -> int:
    """Rounded up to two digits, for a forecast."""
    step = 10 ** max(len(str(count)) - 2, 0)
    return -(-count // step) * step


def per_hundred(share: float) -> str:
    """A share out of 100. It reads as 0 or 100 only if it is exactly that."""
    if 0 < share < 0.0005:
        return "under 0.1"
    if 0.9995 <= share < 1:
        return "over 99.9"
    digits = 1 if 0 < share < 0.01 or 0.99 < share < 1 else 0
    return f"{100 * share:.{digits}f}"


def how_many(hits: int, total: int, rate: Figure, things: str) -> str:
    """ "1 of 6 bad answers", or from 100 independent cases on, "17 of every 100 bad answers"."""
    if rate.value is None or rate.n < PLAIN_COUNTS_UNDER:
        return f"{hits:,} of {total:,} {things}"
    return f"{per_hundred(rate.value)} of every 100 {things}"


def group_sums(totals: Mapping[str, Any]) -> list[str]:
    """How each error rate comes from a confusion matrix in plain form, where cases share groups."""
    sentences = []
    for wrong, right, name in SIDES:
        rate, cases = Figure(**totals[f"{wrong}_rate"]), totals[wrong] + totals[right]
        if rate.value is not None and rate.n < cases:
            added = f"{round(rate.value * rate.n, 2):g}"
            sentences.append(
                f"{name}: {totals[wrong]:,} of {cases:,} cases, in {rate.n:,} groups. Each group "
                f"counts once, and the groups' own rates add up to {added}. So the rate and its "
                f"bound are those of {added} in {rate.n:,}."
            )
    return sentences


def at_most(bound: float, limit: float | None = None) -> str:
    """An upper bound out of 100. It gets a decimal if rounding up would reach the limit."""
    whole = math.ceil(round(100 * bound, 9))
    if limit is not None and bound < limit <= whole / 100:
        return f"{math.ceil(round(1000 * bound, 9)) / 10:g}"
    return str(whole)


def small_bound(bound: float) -> str:
    """An upper bound out of 100, with a decimal where it is under 10."""
    return at_most(bound) if bound >= 0.1 else f"{math.ceil(round(1000 * bound, 9)) / 10:g}"


def odds(chance: float) -> str:
    if 0.01 <= chance <= 0.99:
        return f"about {round(100 * chance)} in 100"
    return "under 1 in 100" if chance < 0.01 else "over 99 in 100"


def percent(share: float) -> str:
    return f"{per_hundred(share)}%"


def limit(share: float) -> str:
    """A limit as the team set it, not rounded."""
    return f"{100 * share:g}%"


def value(figure: Figure, *, share: bool = False) -> str:
    if figure.value is None:
        return "not defined"
    return percent(figure.value) if share else _decimal(figure.value)


def interval(figure: Figure, *, share: bool = False) -> str:
    if figure.value is None:
        return figure.why
    low, high = math.floor(round(100 * figure.low, 9)), math.ceil(round(100 * figure.high, 9))
    return f"{low} to {high}%" if share else f"{_decimal(low / 100)} to {_decimal(high / 100)}"


def in_full(figure: Figure, *, share: bool = False) -> str:
    if figure.value is None:
        return f"not defined. {figure.why}"
    return f"{value(figure, share=share)} ({interval(figure, share=share)}, n = {figure.n:,})"


def _decimal(number: float) -> str:
    return f"{number:z.2f}".replace("-", "−")


def errors(wrong: int, right: int, rate: Figure) -> str:
    """Such as "1 of 3 (0 to 91%)"."""
    could_be = "" if rate.value is None else f" ({interval(rate, share=True)})"
    return f"{wrong:,} of {wrong + right:,}{could_be}"


def amount(number: float | None) -> str:
    """Of dollars or seconds. Neither a small one nor an unknown one reads as 0."""
    if number is None:
        return "unknown"
    return f"{number:,.2f}" if number >= 0.01 or not number else f"{max(number, 0.0001):.4f}"
