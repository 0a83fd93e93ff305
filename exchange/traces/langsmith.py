"""LangSmith's runs, one to a row or inside their parents."""

from collections.abc import Iterator
from typing import Any

from exchange.traces.spans import Span, SpanKind, an_object, moment, some_objects, text_at

NAME = "LangSmith"
SHAPES = (("run_type", "inputs"),)
OTHER_KEYS = ("id", "trace_id", "parent_run_id", "name", "start_time", "outputs", "extra", "tags")
KINDS: dict[str, SpanKind] = {"llm": "model", "tool": "tool", "retriever": "retriever"}


def spans(row: dict[str, Any]) -> Iterator[Span]:
    waiting = [(row, "", "")]
    while waiting:
        run, trace, parent = waiting.pop()
        metadata = an_object(an_object(run.get("extra")).get("metadata") or run.get("metadata"))
        own = {k: v for k, v in metadata.items() if not k.startswith(("ls_", "langgraph_"))}
        run_id = text_at(run, "id", "run_id")
        trace = text_at(run, "trace_id") or trace or run_id
        yield Span(
            trace,
            id=run_id,
            parent=text_at(run, "parent_run_id") or parent,
            kind=KINDS.get(text_at(run, "run_type"), "other"),
            name=text_at(run, "name"),
            start=moment(run.get("start_time")),
            input=run.get("inputs"),
            output=run.get("outputs"),
            # A run's own session_id is its LangSmith project, and no chat.
            session=text_at(metadata, "session_id", "thread_id", "conversation_id"),
            metadata={"model": metadata.get("ls_model_name"), "tags": run.get("tags")} | own,
        )
        waiting += [(child, trace, run_id) for child in some_objects(run.get("child_runs"))]
