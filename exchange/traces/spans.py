"""A span, whichever tool wrote it, and lenient accessors for that tool's JSON."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from exchange.tables import limits
from exchange.tables.rows import Row, as_text
from goldsmith_core.errors import Refused

SpanKind = Literal["model", "tool", "retriever", "other"]
UNKNOWN = "?"  # the parent of a span that is known only from a log


@dataclass
class Span:
    trace: str
    id: str
    parent: str  # empty for a root
    kind: SpanKind
    name: str
    start: datetime | None
    input: Any
    output: Any
    session: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    failed: bool = False
    tool: str = ""  # the tool's own name, and the id of the call
    call: str = ""
    # Messages that were logged one by one: under a key that tells repeats, a side and a message.
    events: dict[str, tuple[str, Any]] = field(default_factory=dict)

    def add(self, other: "Span") -> None:
        """Another record of this span: from an overlapping export, an update or a log."""
        for name, value in vars(other).items():
            if name in ("metadata", "events"):
                getattr(self, name).update({k: v for k, v in value.items() if v is not None})
            elif name == "parent":
                is_news = self.parent == UNKNOWN or value not in ("", UNKNOWN)
                self.parent = value if is_news else self.parent
            elif value not in (None, "", {}, False) and (name, value) != ("kind", "other"):
                setattr(self, name, value)

    def recorded(self, side: str) -> Any:
        logged = [message for own, message in self.events.values() if own == side]
        return logged if logged and getattr(self, side) is None else getattr(self, side)


def unquoted(value: Any) -> Any:
    """Text that was written as a JSON string."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            return json.loads(value)
    return value


def decoded(value: Any) -> Any:
    """JSON inside a text, even twice over, or as pandas writes it in a cell. Other text stays."""
    for _ in range(2):
        if not isinstance(value, str) or not value.lstrip().startswith(("{", "[", '"{', '"[')):
            break
        try:
            inner = json.loads(value)
        except (ValueError, RecursionError):
            try:
                inner = Row("", {"cell": value}).nested("cell")
            except Refused:
                break
        if limits.fault_in(inner) == limits.TOO_DEEP:
            break
        value = inner
    return value


def an_object(value: Any) -> dict[str, Any]:
    value = decoded(value)
    return value if isinstance(value, dict) else {}


def some_objects(value: Any) -> list[dict[str, Any]]:
    value = decoded(value)
    return [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []


def first_of(values: Mapping[str, object], *keys: str) -> Any:
    return next((values[key] for key in keys if values.get(key) not in (None, "")), None)


def text_at(values: Mapping[str, object], *keys: str) -> str:
    return as_text(first_of(values, *keys))


def moment(value: Any) -> datetime | None:
    """ISO 8601, or since 1970 in seconds, milliseconds, microseconds or nanoseconds."""
    text = as_text(value)
    try:
        if text.replace(".", "", 1).isdigit():
            seconds = float(text[:30])
            while seconds > 1e11:
                seconds /= 1000
            return datetime.fromtimestamp(seconds, UTC)
        found = datetime.fromisoformat(text)
        return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
