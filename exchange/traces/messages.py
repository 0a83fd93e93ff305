"""Chat messages, as OpenAI, Anthropic, LangChain and OpenTelemetry's conventions write them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from exchange.tables.rows import as_text
from exchange.traces.spans import an_object, decoded, first_of, some_objects, text_at

ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system"}
# The keys under which one of those formats keeps its messages.
HOLDERS = ("messages", "choices", "generations", "message", "output", "input", "kwargs", "args")
CALLS = ("tool_call", "tool_use", "function_call")
RESULTS = ("tool_call_response", "tool_result", "function_call_output")
TEXTS = ("text", "input_text", "output_text", "refusal", "")


@dataclass
class ToolUse:
    id: str
    name: str
    arguments: Any
    result: Any = None


@dataclass
class ChatMessage:
    role: str
    text: str = ""
    calls: list[ToolUse] = field(default_factory=list)
    results: dict[str, object] = field(default_factory=dict)  # by the id of the call


def messages_in(value: Any) -> list[ChatMessage]:
    """Empty if the value holds no chat messages."""
    return list(_messages(decoded(value)))


def _messages(value: Any) -> Iterator[ChatMessage]:
    if isinstance(value, list):
        for part in value:
            is_pair = isinstance(part, list) and len(part) == 2 and part[0] in ("user", "human")
            yield from [ChatMessage("user", as_text(part[1]))] if is_pair else _messages(part)
    elif not isinstance(value, dict):
        return
    elif role := _role(value):
        yield _message(role, an_object(first_of(value, "kwargs", "data")) or value)
    elif value.get("type") in (*CALLS, *RESULTS):  # OpenAI's Responses API has them on their own
        yield _message("assistant" if value["type"] in CALLS else "tool", {"parts": [value]})
    else:
        found = next((inner for key in HOLDERS if (inner := list(_messages(value.get(key))))), [])
        if found and (system := first_of(value, "system", "instructions")):
            yield _message("system", {"content": system})
        yield from found[:1] if "choices" in value else found


def _role(value: dict[str, Any]) -> str:
    role = value.get("role")
    if "lc" in value and isinstance(value.get("id"), list) and value["id"]:
        name = as_text(value["id"][-1]).removesuffix("Chunk")
        role = name.removesuffix("Message") if name.endswith("Message") else None
    elif not role and value.get("type") in ("human", "ai", "system", "tool"):
        role = value["type"]
    return ROLES.get(role.lower(), role.lower()) if isinstance(role, str) else ""


def _message(role: str, value: dict[str, Any]) -> ChatMessage:
    content = first_of(value, "content", "parts", "contents", "refusal")
    message = ChatMessage(role, calls=list(map(_call, some_objects(value.get("tool_calls")))))
    texts = []
    for part in content if isinstance(content, list) else [content]:
        kind = text_at(part, "type") if isinstance(part, dict) else ""
        if not isinstance(part, dict) or not isinstance(content, list):
            texts.append(as_text(part))
        elif kind in CALLS:
            message.calls.append(_call(part))
        elif kind in RESULTS:
            call = text_at(part, "tool_use_id", "call_id", "id")
            message.results[call] = first_of(part, "response", "result", "content", "output")
        elif kind in TEXTS:
            texts.append(text_at(part, "text", "content", "refusal"))
        elif kind not in ("reasoning", "thinking", "redacted_thinking"):
            texts.append(f"[{kind}]")  # such as an image, which a case cannot hold
    message.text = "\n".join(filter(None, texts))
    if role == "tool" and not message.results:
        message.results[text_at(value, "tool_call_id")] = message.text
    return message


def _call(value: dict[str, Any]) -> ToolUse:
    function = an_object(value.get("function")) or value
    arguments = first_of(function, "arguments", "args", "input")
    return ToolUse(text_at(value, "call_id", "id"), text_at(function, "name"), arguments)
