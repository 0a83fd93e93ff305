"""Langfuse: a trace with its observations, or a table of either."""

from collections.abc import Iterator
from typing import Any

from exchange.traces.opentelemetry import mark_tool
from exchange.traces.spans import (
    Span,
    SpanKind,
    an_object,
    first_of,
    moment,
    some_objects,
    text_at,
    unquoted,
)

NAME = "Langfuse"
SHAPES = (
    ("trace", "observations"),
    ("observations", "scores"),
    ("id", "timestamp", "observations"),
    ("id", "timestamp", "input", "output", "sessionId", "userId", "tags"),
    ("id", "traceId", "type", "startTime"),
)
OTHER_KEYS = ("name", "parentObservationId", "metadata", "model", "environment", "level")
KINDS: dict[str, SpanKind] = {"GENERATION": "model", "TOOL": "tool", "RETRIEVER": "retriever"}


def spans(row: dict[str, Any]) -> Iterator[Span]:
    if "traceId" in row:
        yield _observation(row, "", "")
        return
    trace = an_object(row.get("trace")) or row
    observations = some_objects(row.get("observations")) or some_objects(trace.get("observations"))
    trace_id = text_at(trace, "id")
    root = f"trace {trace_id}" if trace_id else ""
    tops = [each for each in observations if not each.get("parentObservationId")]
    if root:
        yield Span(
            trace_id,
            id=root,
            parent="",
            kind="other",
            name=text_at(trace, "name"),
            start=moment(trace.get("timestamp")),
            input=unquoted(trace.get("input")),
            output=unquoted(trace.get("output")),
            session=text_at(trace, "sessionId"),
            metadata=_metadata(trace),
            failed=all(text_at(each, "level") == "ERROR" for each in tops or [trace]),
        )
    for each in observations:
        yield _observation(each, trace_id, root)


def _observation(row: dict[str, Any], trace_id: str, root: str) -> Span:
    span = Span(
        text_at(row, "traceId") or trace_id,
        id=text_at(row, "id"),
        parent=text_at(row, "parentObservationId") or root,
        kind=KINDS.get(text_at(row, "type").upper(), "other"),
        name=text_at(row, "name"),
        start=moment(row.get("startTime")),
        input=unquoted(row.get("input")),
        output=unquoted(row.get("output")),
        session=text_at(row, "sessionId"),
        metadata=_metadata(row),
        failed=text_at(row, "level") == "ERROR",
    )
    return mark_tool(span, an_object(span.metadata.get("attributes")))


def _metadata(row: dict[str, Any]) -> dict[str, Any]:
    own = {name: row.get(name) for name in ("tags", "environment", "release", "version")}
    own |= {"user": row.get("userId"), "model": first_of(row, "model", "providedModelName")}
    return an_object(row.get("metadata")) | {k: v for k, v in own.items() if v not in (None, "")}
