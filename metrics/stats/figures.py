"""The one shape in which every statistic is reported."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any

# Each side of a 95% interval may miss this often.
TAIL = 0.025


@dataclass(frozen=True)
class Figure:
    """A value with its 95% interval and n, or no value and the reason why."""

    value: float | None
    low: float = 0.0
    high: float = 0.0
    n: int = 0
    why: str = ""


def figure(value: float, low: float, high: float, n: int) -> Figure:
    """A figure whose interval holds its value, which a smoothed interval alone need not."""
    return Figure(float(value), float(min(low, value)), float(max(high, value)), int(n))


def undefined(why: str) -> Figure:
    return Figure(None, why=why)


def plain(report: Any) -> Any:
    """A report of dataclasses, dicts and lists as JSON holds it."""
    if isinstance(report, Figure):
        if report.value is None:
            return {"value": None, "why": report.why}
        return {"value": report.value, "low": report.low, "high": report.high, "n": report.n}
    if is_dataclass(report):
        return {field.name: plain(getattr(report, field.name)) for field in fields(report)}
    if isinstance(report, dict):
        return {key: plain(value) for key, value in report.items()}
    if isinstance(report, list | tuple):
        return [plain(value) for value in report]
    return report
