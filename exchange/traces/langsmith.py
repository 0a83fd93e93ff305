"""LangSmith's runs, one to a row or inside their parents."""

from collections.abc import Iterator
from typing import Any

from exchange.traces.spans import Span, SpanKind, an_object, moment, some_objects, text_at

NAME = "LangSmith"
SHAPES = (("run_type", "inputs"), ("trace_id", "dotted_order"), ("post", "patch"))
OTHER_KEYS = (
    "id",
    "trace_id",
    "parent_run_id",
    "name",
    "start_time",
    "outputs",
    "extra",
    "tags",
    "error",
    "status",
)
KINDS: dict[str, SpanKind] = {"llm": "model", "tool": "tool", "retriever": "retriever"}


def spans(row: dict[str, Any]) -> Iterator[Span]:
    # The SDK sends a run when it starts, and its outputs later.
    sent = [*some_objects(row.get("post")), *some_objects(row.get("patch"))]
    waiting = [(run, "", "") for run in reversed(sent or [row])]
    while waiting:
        run, trace, parent = waiting.pop()
        metadata = an_object(an_object(run.get("extra")).get("metadata") or run.get("metadata"))
        run_id = text_at(run, "id", "run_id")
        trace = text_at(run, "trace_id") or trace
        yield Span(
            trace or run_id,
            id=run_id,
            parent=text_at(run, "parent_run_id") or parent,
            kind=KINDS.get(text_at(run, "run_type"), "other"),
            name=text_at(run, "name"),
            start=moment(run.get("start_time")),
            input=run.get("inputs"),
            output=run.get("outputs"),
            # A run's own session_id is its LangSmith project, and no chat.
            session=text_at(metadata, "session_id", "thread_id", "conversation_id"),
            metadata={"model": metadata.get("ls_model_name"), "tags": run.get("tags")} | metadata,
            failed=bool(run.get("error")) or run.get("status") == "error",
        )
        waiting += [
            (child, trace or run_id, run_id) for child in some_objects(run.get("child_runs"))
        ]
