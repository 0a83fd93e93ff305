"""Figures in words. A bound is rounded outward, so that a sentence never claims too much."""

import math

from metrics.stats.figures import Figure


def roughly(count: int) -> int:
    """Rounded up to two digits, for a forecast."""
    step = 10 ** max(len(str(count)) - 2, 0)
    return -(-count // step) * step


def per_hundred(share: float) -> str:
    """A share that is neither none nor all never reads as 0 or 100."""
    if 0 < share < 0.0005:
        return "under 0.1"
    if 0.9995 <= share < 1:
        return "over 99.9"
    digits = 1 if 0 < share < 0.01 or 0.99 < share < 1 else 0
    return f"{100 * share:.{digits}f}"


def at_most(bound: float, limit: float | None = None) -> str:
    """An upper bound in a hundred, with a decimal where rounding would carry it to its limit."""
    whole = math.ceil(round(100 * bound, 9))
    if limit is not None and bound < limit <= whole / 100:
        return f"{math.ceil(round(1000 * bound, 9)) / 10:g}"
    return str(whole)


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
