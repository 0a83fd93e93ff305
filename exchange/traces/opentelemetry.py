"""OpenTelemetry's spans, under the GenAI conventions or OpenInference's."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from exchange.traces.spans import (
    Span,
    SpanKind,
    an_object,
    decoded,
    first_of,
    moment,
    some_objects,
    text_at,
)

NAME = "OpenTelemetry"
SHAPES = (
    ("resourceSpans",),
    ("scopeSpans",),
    ("instrumentationLibrarySpans",),
    ("traceId", "spanId", "attributes"),
    ("context", "attributes", "start_time"),  # the SDK's console output, and Phoenix's API
    ("context.trace_id", "start_time"),  # Phoenix's dataframe
)
OTHER_KEYS = ("context.span_id", "parent_id", "span_kind", "name")
CHATS = ("chat", "text_completion", "generate_content", "completion", "llm")
KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(CHATS, "model"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("retrieval", "retriever"), "retriever"),
}
KIND_KEYS = ("openinference.span.kind", "gen_ai.operation.name", "llm.request.type")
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
    r"|user|enduser|metadata|server|http|url|error|exception|code|thread|telemetry|otel|db)(\.|$)"
)
DEEPEST = 16


def spans(row: dict[str, Any]) -> Iterator[Span]:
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
    asked = _messages(own, "gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt")
    said = _messages(own, "gen_ai.output.messages", "llm.output_messages", "gen_ai.completion")
    if asked and (system := decoded(own.get("gen_ai.system_instructions"))):
        asked = [{"role": "system", "parts": system}, *asked]
    documents = _listed(own, "retrieval.documents") or own.get("gen_ai.retrieval.documents")
    metadata = {name: value for name, value in own.items() if not CONVENTIONS.match(name)}
    metadata |= an_object(own.get("metadata"))
    metadata |= {k[9:]: v for k, v in own.items() if k.startswith("metadata.")}
    named = {name: first_of(shared | own, *keys) for name, keys in SLICES.items()}
    tool = text_at(own, "gen_ai.tool.name", "tool.name") if kind == "tool" else ""
    return Span(
        _hex(text_at(ids, "traceId", "context.trace_id")),
        id=_hex(text_at(ids, "spanId", "context.span_id")),
        parent=_hex(text_at(row, "parentSpanId", "parent_id")),
        kind="model" if kind == "other" and asked and not text_at(own, *KIND_KEYS) else kind,
        name=tool or text_at(row, "name"),
        start=moment(first_of(row, "startTimeUnixNano", "start_time")),
        input=asked or first_of(own, "gen_ai.tool.call.arguments", "input.value"),
        output=said or documents or first_of(own, "gen_ai.tool.call.result", "output.value"),
        session=text_at(own, "session.id", "gen_ai.conversation.id"),
        metadata=metadata | {name: value for name, value in named.items() if value},
    )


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
            "tool_calls": [
                {key.removeprefix("function."): value for key, value in call.items()}
                for call in _listed(each, "tool_calls")
            ],
        }
        for name in flattened
        for each in _listed(values, name)
    ]
