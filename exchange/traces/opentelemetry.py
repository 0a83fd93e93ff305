"""OpenTelemetry's spans, under the GenAI conventions or OpenInference's."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from exchange.tables.rows import as_text
from exchange.traces.messages import UNTYPED
from exchange.traces.spans import (
    UNKNOWN,
    Span,
    SpanKind,
    an_object,
    decoded,
    first_of,
    moment,
    some_objects,
    text_at,
    unquoted,
)

NAME = "OpenTelemetry"
SHAPES = (
    ("resourceSpans",),
    ("scopeSpans",),
    ("instrumentationLibrarySpans",),
    ("traceId", "spanId", "attributes"),
    ("context", "attributes", "start_time"),  # the SDK's console output, and Phoenix's API
    ("context.trace_id", "start_time"),  # Phoenix's dataframe
    ("resourceLogs",),
    ("scopeLogs",),
    ("body", "attributes", "trace_id", "span_id"),  # the SDK's console output of logs
)
OTHER_KEYS = ("context.span_id", "parent_id", "span_kind", "name", "status_code", "events")
CHATS = ("chat", "text_completion", "generate_content", "completion", "llm")
KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(CHATS, "model"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("retrieval", "retriever"), "retriever"),
}
KIND_KEYS = ("openinference.span.kind", "gen_ai.operation.name", "llm.request.type")
CONTENT = (
    "gen_ai.input.messages",
    "gen_ai.output.messages",
    "gen_ai.system_instructions",
    "gen_ai.prompt",
    "gen_ai.completion",
)
SLICES = {
    "model": ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
    "user": ("user.id", "enduser.id"),
    "tags": ("tag.tags",),
    "service": ("service.name",),
    "version": ("service.version",),
    "environment": ("deployment.environment.name", "deployment.environment"),
}
# Attributes that start so are the conventions' own. Any other is the application's metadata.
CONVENTIONS = re.compile(
    r"(gen_ai|llm|openai|openinference|traceloop|input|output|tool|tag|retrieval|embedding|session"
    r"|user|enduser|metadata|server|http|url|error|exception|code|thread|telemetry|otel|db"
    r"|cloud|gcp|ai)(\.|$)"
)
DEEPEST = 16
MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


def spans(row: dict[str, Any]) -> Iterator[Span]:
    if not row.keys().isdisjoint(("resourceLogs", "scopeLogs", "body")):
        yield from _logged(row)
        return
    if isinstance(ids := row.get("context.trace_id"), dict):  # a dataframe, column by column
        yield from (_span({k: an_object(v).get(at) for k, v in row.items()}, {}) for at in ids)
        return
    for resource in some_objects(first_of(row, "resourceSpans", "batches")) or [row]:
        shared = _attributes(an_object(resource.get("resource")).get("attributes"))
        scopes = first_of(resource, "scopeSpans", "instrumentationLibrarySpans")
        if scopes is None:
            yield _span(resource, shared)
        for scope in some_objects(scopes):
            yield from (_span(each, shared) for each in some_objects(scope.get("spans")))


def _span(row: dict[str, Any], shared: dict[str, Any]) -> Span:
    own = _attributes(row.get("attributes"))
    own |= _flat({k[11:]: v for k, v in row.items() if k.startswith("attributes.")})
    ids = row | {f"context.{k}": v for k, v in an_object(row.get("context")).items()}
    kind = KINDS.get((text_at(own, *KIND_KEYS) or text_at(row, "span_kind")).lower(), "other")
    events = some_objects(row.get("events"))
    for event in events:  # some hold what is otherwise among the span's attributes
        own = {k: v for k, v in _attributes(event.get("attributes")).items() if k in CONTENT} | own
    asked = _messages(own, "gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt")
    said = _messages(own, "gen_ai.output.messages", "llm.output_messages", "gen_ai.completion")
    if kind == "model" and all(each.get("finish_reason") == "stop" for each in said):
        said = said[:1]  # they are alternatives
    if asked and (system := decoded(own.get("gen_ai.system_instructions"))):
        asked = [{"role": "system", "parts": system}, *asked]
    documents = _listed(own, "retrieval.documents") or own.get("gen_ai.retrieval.documents")
    metadata = {name: value for name, value in own.items() if not CONVENTIONS.match(name)}
    metadata |= an_object(own.get("metadata"))
    metadata |= {k[9:]: v for k, v in own.items() if k.startswith("metadata.")}
    named = {name: first_of(shared | own, *keys) for name, keys in SLICES.items()}
    status = text_at(an_object(row.get("status")) or row, "code", "status_code")
    span = Span(
        _hex(text_at(ids, "traceId", "context.trace_id")),
        id=_hex(text_at(ids, "spanId", "context.span_id")),
        parent=_hex(text_at(row, "parentSpanId", "parent_id")),
        kind="model" if kind == "other" and asked and not text_at(own, *KIND_KEYS) else kind,
        name=text_at(row, "name"),
        start=moment(first_of(row, "startTimeUnixNano", "start_time")),
        input=asked or _plain(own, "input", "gen_ai.tool.call.arguments", "gen_ai.prompt"),
        output=said
        or documents
        or _plain(own, "output", "gen_ai.tool.call.result", "gen_ai.completion"),
        session=text_at(own, "session.id", "gen_ai.conversation.id"),
        metadata=metadata | {name: value for name, value in named.items() if value},
        failed=status == "2" or status.endswith("ERROR"),
    )
    for place, event in enumerate(events):
        given = _attributes(event.get("attributes"))
        body = an_object(given.get("gen_ai.event.content")) or given
        _add_event(span, text_at(event, "name"), body, str(place))
    return mark_tool(span, own)


def mark_tool(span: Span, attributes: dict[str, Any]) -> Span:
    """A span that names a tool and has its result is that tool's, whatever its kind."""
    span.tool = text_at(attributes, "gen_ai.tool.name", "tool.name")
    span.call = text_at(attributes, "gen_ai.tool.call.id", "tool.id")
    if span.kind == "tool" and not span.tool:
        span.tool = span.name.removeprefix("execute_tool ")
    elif span.kind == "other" and span.tool and span.output is not None:
        span.kind, span.input = "tool", span.input or attributes.get("tool.parameters")
        # An agent's updates repeat one call.
        span.call = span.call or as_text([span.parent, span.tool, span.input, span.output])
    return span


def _plain(values: dict[str, Any], side: str, *keys: str) -> Any:
    value = first_of(values, *keys, f"{side}.value")
    return unquoted(value) if values.get(f"{side}.mime_type") == "application/json" else value


def _logged(row: dict[str, Any]) -> Iterator[Span]:
    """Each log record of a model's call, as a part of its span."""
    resources = some_objects(row.get("resourceLogs")) or [row]
    scopes = [scope for each in resources for scope in some_objects(each.get("scopeLogs"))]
    records = [record for scope in scopes for record in some_objects(scope.get("logRecords"))]
    for place, record in enumerate([row] if "body" in row else records):
        own = _attributes(record.get("attributes"))
        name = text_at(record | own, "eventName", "event_name", "event.name")
        if name.startswith("gen_ai."):
            ids = {"traceId": first_of(record, "traceId", "trace_id")}
            ids["spanId"] = first_of(record, "spanId", "span_id")
            span = _span(ids | {"attributes": {k: own[k] for k in CONTENT if k in own}}, {})
            span.parent = UNKNOWN
            body = record.get("body") if record is row else _value(record.get("body"), 0)
            times = "timeUnixNano", "observedTimeUnixNano", "timestamp", "observed_timestamp"
            when = text_at(record, *times) or str(place)
            _add_event(span, name, an_object(body), when)
            yield span


def _add_event(span: Span, name: str, body: dict[str, Any], when: str) -> None:
    if found := MESSAGE_EVENT.fullmatch(name):
        side, message = "input", {"role": found[1], "tool_call_id": body.get("id")} | body
    elif name == "gen_ai.choice" and as_text(body.get("index")) in ("", "0"):
        reply = body.get("message")
        inner = an_object(reply) or {"content": reply or body.get("content")}
        side, message = (
            "output",
            {"role": "assistant", "tool_calls": body.get("tool_calls")} | inner,
        )
    else:
        return
    content = message.get("content")
    # An attribute cannot hold a list of parts, so it has them as JSON.
    parts = some_objects(content)
    if parts and all(part.keys() <= UNTYPED for part in parts):
        content = parts
    span.events[as_text([when, name, body])] = side, message | {"content": content}
    span.kind = "model" if span.kind == "other" else span.kind


def _hex(text: str) -> str:
    """An id is hex, perhaps after 0x, or base64 as protobuf's JSON has it."""
    if re.fullmatch(r"[A-Za-z0-9+/]{22}==|[A-Za-z0-9+/]{11}=", text):
        return base64.b64decode(text).hex()
    return text.removeprefix("0x").lower()


def _attributes(given: Any) -> dict[str, Any]:
    """From OTLP's list of keys and typed values, or from a plain object."""
    return _flat(an_object(given)) or _pairs(given, 0)


def _pairs(given: Any, depth: int) -> dict[str, Any]:
    return {text_at(each, "key"): _value(each.get("value"), depth) for each in some_objects(given)}


def _value(typed: Any, depth: int) -> Any:
    if not isinstance(typed, dict) or depth > DEEPEST:
        return None
    if "arrayValue" in typed:
        items = some_objects(an_object(typed["arrayValue"]).get("values"))
        return [_value(item, depth + 1) for item in items]
    if "kvlistValue" in typed:
        return _pairs(an_object(typed["kvlistValue"]).get("values"), depth + 1)
    return next(iter(typed.values()), None)


def _flat(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Phoenix may nest what the conventions write with dots."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        is_value = key.endswith(("value", "arguments", "result")) or prefix.count(".") > DEEPEST
        if isinstance(value, dict) and not is_value:
            flat |= _flat(value, f"{prefix}{key}.")
        elif value not in (None, ""):
            flat[prefix + key] = value
    return flat


def _listed(values: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """The objects under `name`, written as a list or as `name.0.key`.

    OpenInference puts a word such as `message.` before each of their keys, which is dropped.
    """
    numbered: dict[int, dict[str, Any]] = defaultdict(dict)
    for key, value in values.items():
        if key.startswith(name) and (found := re.fullmatch(r"\.(\d{1,6})\.(.+)", key[len(name) :])):
            numbered[int(found[1])][found[2]] = value
    items = [numbered[n] for n in sorted(numbered)] or map(_flat, some_objects(values.get(name)))
    word = re.compile(r"^(message|message_content|tool_call|document)\.")
    return [{word.sub("", key): value for key, value in item.items()} for item in items]


def _messages(values: dict[str, Any], whole: str, *flattened: str) -> list[dict[str, Any]]:
    if messages := some_objects(values.get(whole)):
        return messages
    return [
        {
            "role": each.get("role", "user" if name.endswith("prompt") else "assistant"),
            "content": each.get("content") or _listed(each, "contents"),
            "tool_call_id": each.get("tool_call_id"),
            "name": each.get("name"),
            "tool_calls": [
                {key.removeprefix("function."): value for key, value in call.items()}
                for call in _listed(each, "tool_calls")
            ],
        }
        for name in flattened
        for each in _listed(values, name)
    ]
