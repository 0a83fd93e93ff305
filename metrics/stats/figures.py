"""`Figure`, the one form in which every statistic is reported.

A report is a TypedDict that holds `Figure`s, and dataclasses such as `Confusion`, as objects. So
mypy checks it, and templates and tables take it as it is. Call `plain(report)` only where the
report becomes JSON: in a `Response`, a command's `--json` or a `JSONField`. `@returns(Report)`
describes that JSON, because a `Figure` tells pydantic its two JSON forms.
"""

from dataclasses import dataclass, fields, is_dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, GetCoreSchemaHandler
from typing_extensions import TypedDict

# Each side of a 95% interval may miss this often.
TAIL = 0.025


class DefinedFigure(TypedDict):
    value: float
    low: float
    high: float
    n: int


class UndefinedFigure(TypedDict):
    value: None
    why: str


# A `Figure` as it is read back from a `JSONField`.
StoredFigure = DefinedFigure | UndefinedFigure


@dataclass(frozen=True)
class Figure:
    """A value with its 95% interval and n, or no value and the reason why."""

    value: float | None
    low: float = 0.0
    high: float = 0.0
    n: int = 0
    why: str = ""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type, handler: GetCoreSchemaHandler) -> Any:
        from_json = AfterValidator(lambda stored: cls(**stored))
        return handler.generate_schema(Annotated[StoredFigure, from_json])


def figure(value: float, low: float, high: float, n: int) -> Figure:
    """Widens the interval to include the value, which a smoothed interval can miss."""
    return Figure(float(value), float(min(low, value)), float(max(high, value)), int(n))


def undefined(why: str) -> Figure:
    return Figure(None, why=why)


def plain(report: Any) -> Any:
    """Turn the figures and other dataclasses in a report into dicts, ready for JSON."""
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
