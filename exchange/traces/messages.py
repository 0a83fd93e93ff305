"""The published message formats: OpenAI's, Anthropic's, Gemini's, LangChain's, OpenTelemetry's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from exchange.tables.rows import as_text
from exchange.traces.spans import an_object, decoded, first_of, some_objects, text_at

ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system"}
ROLES |= {"function": "tool"} | {role: role for role in ("user", "assistant", "system", "tool")}
BODIES = ("content", "parts", "refusal", "tool_calls", "function_call")
CALLS = ("tool_call", "tool-call", "tool_use", "server_tool_use", "mcp_tool_use")
RESULTS = ("tool_call_response", "tool-result", "tool_result", "_call_output")
TEXTS = ("text", "input_text", "output_text", "refusal")
THOUGHTS = ("reasoning", "thinking", "redacted_thinking")
UNTYPED = {"text", "toolUse", "toolResult"}  # parts as Bedrock writes them
GEMINI_FILES = ("inline_data", "inlineData", "file_data", "fileData")
SYSTEM = ("system", "instructions", "system_instruction", "systemInstruction")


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
    results: list[ToolUse] = field(default_factory=list)  # each with its call's id or name


def messages_in(value: Any, role: str, *, of_a_model: bool = False) -> list[ChatMessage]:
    """Empty unless the value is in a published format. Bare text in one is said by `role`.

    An application's own object may hold `messages` too, beside the real question or answer. So
    other text beside them counts as settings only in what is known to be a model's call.
    """
    if isinstance(value, list):
        if len(value) == 1 and isinstance(value[0], list) and not _is_pair(value[0]):
            return messages_in(value[0], role)  # LangChain's batch of one
        found = [_item(each, role) for each in value]
        return [each for each in found if each] if all(found) else []
    if not isinstance(value, dict):
        return []
    if message := _item(value, role):
        return [message]
    of_a_model = of_a_model or _is_for_a_model(value)
    said = _reply(value, of_a_model) if role == "assistant" else _request(value, of_a_model)
    if not said and (of_a_model or not _has_text([v for k, v in value.items() if k != "messages"])):
        said = messages_in(value.get("messages"), role)
    system = first_of(value, *SYSTEM) or first_of(an_object(value.get("config")), *SYSTEM)
    if said and system:
        told = messages_in(system, "system") or [_message("system", {"content": system})]
        return [*(ChatMessage("system", message.text) for message in told), *said]
    return said


def question_in(messages: Sequence[ChatMessage]) -> str:
    return next((m.text for m in reversed(messages) if m.role == "user" and m.text), "")


def reply_in(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """What the assistant has said since it last heard from the user or a tool."""
    heard = [at for at, message in enumerate(messages, 1) if message.role != "assistant"]
    return list(messages[max(heard, default=0) :])


def answer_in(messages: Sequence[ChatMessage]) -> str:
    return "\n\n".join(message.text for message in reply_in(messages) if message.text)


def _request(value: dict[str, Any], of_a_model: bool) -> list[ChatMessage]:
    given = first_of(value, "contents", "input", "prompt", "prompts") if of_a_model else None
    if not given or "messages" in value:
        return []
    if found := messages_in(given, "user"):
        return found
    parts = given if isinstance(given, list) else [given]
    # Gemini takes bare parts. Elsewhere, a list is several requests at once.
    if "contents" in value or (len(parts) == 1 and isinstance(parts[0], str)):
        return [_message("user", {"parts": parts})]
    return []


def _reply(value: dict[str, Any], of_a_model: bool) -> list[ChatMessage]:
    """Of several alternative replies, the first."""
    for key, inside in (
        ("choices", "message"),
        ("generations", "message"),
        ("candidates", "content"),
    ):
        first = value.get(key)
        while isinstance(first, list) and first:
            first = first[0]
        if isinstance(first, dict):
            if message := _item(first.get(inside), "assistant"):
                return [message]
            if isinstance(first.get("text"), str) and (of_a_model or key == "generations"):
                return [ChatMessage("assistant", first["text"])]
    if "parts" in an_object(value.get("content")):  # one of Gemini's candidates
        return [_message("assistant", an_object(value["content"]))]
    return messages_in(value.get("output"), "assistant") if of_a_model else []


def _is_for_a_model(value: dict[str, Any]) -> bool:
    """A request or a response names its model, and its settings are single words."""
    texts = (*SYSTEM, "input", "prompt", "contents", "output_text")
    own = texts if "messages" not in value else SYSTEM
    settings = [part for key, part in value.items() if key not in own and isinstance(part, str)]
    return "model" in value and not any(" " in setting for setting in settings)


def _has_text(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(value)


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and value[0] in tuple(ROLES)


def _item(value: Any, role: str) -> ChatMessage | None:
    if _is_pair(value):
        return _message(ROLES[value[0]], {"content": value[1]})
    if not isinstance(value, dict):
        return None
    kind, body = text_at(value, "type"), value
    if "lc" in value and isinstance(value.get("id"), list) and value["id"]:
        kind, body = as_text(value["id"][-1]), an_object(value.get("kwargs"))
    elif kind in ROLES and isinstance(value.get("data"), dict):
        body = value["data"]
    named = (text_at(body, "role") or kind).removesuffix("Chunk").removesuffix("Message").lower()
    if ROLES.get(named) == "user" and isinstance(body.get("content"), dict):
        return None  # No published format has this, so the text may be anywhere inside.
    if named in ROLES and any(key in body for key in BODIES):
        return _message(ROLES[named], body)
    if not named and isinstance(value.get("parts"), list):  # Gemini's role is optional
        return _message(role, value)
    # OpenAI's Responses API has these on their own, between the messages.
    if kind.endswith(RESULTS):
        return _message("tool", {"parts": [value]})
    if _is_call(value) or kind in (*THOUGHTS, "mcp_list_tools"):
        return _message("assistant", {"parts": [value] * _is_call(value)})
    return None


def _message(role: str, value: dict[str, Any]) -> ChatMessage:
    content = first_of(value, "content", "parts", "refusal")
    extra = an_object(value.get("additional_kwargs"))
    calls = some_objects(value.get("tool_calls")) or some_objects(extra.get("tool_calls"))
    calls = calls or some_objects([value.get("function_call") or extra.get("function_call")])
    if not calls and value.get("finish_reason") == "tool_calls":
        calls = [each for each in some_objects(content) if "function" in each]
        content = None if calls else content
    message = ChatMessage(role, calls=list(map(_call, calls)))
    if isinstance(content, list) and ("parts" in value or _are_parts(content, role)):
        _add_parts(message, content)
    else:
        message.text = as_text(content)
    if role == "tool" and not message.results:
        ids = text_at(value, "tool_call_id"), text_at(value, "name")
        message.results.append(ToolUse(*ids, None, message.text))
    return message


def _are_parts(content: list[Any], role: str) -> bool:
    """Anything else in a message's content is data, such as the records that a tool found."""
    objects = [part for part in content if not isinstance(part, str)]
    if not all(isinstance(part, dict) for part in objects):
        return False
    if role == "tool":
        return any(text_at(part, "type").endswith((*TEXTS, *RESULTS, "image")) for part in objects)
    return all("type" in part or part.keys() <= UNTYPED or _is_call(part) for part in objects)


def _add_parts(message: ChatMessage, parts: list[Any]) -> None:
    runs: list[list[str]] = [[]]  # of text with nothing between
    for given in parts:
        part = given if isinstance(given, dict) else {"text": given}
        kind = text_at(part, "type")
        result = an_object(first_of(part, "function_response", "functionResponse"))
        if call := an_object(first_of(part, "function_call", "functionCall")) or _is_call(part):
            message.calls.append(_call(call if isinstance(call, dict) else part))
            runs.append([])
        elif result or kind.endswith(RESULTS):
            message.results.append(_result(result or part))
        elif kind in THOUGHTS or part.get("thought") is True:
            continue
        elif kind in TEXTS or not (kind or first_of(part, *GEMINI_FILES)):
            runs[-1].append(text_at(part, "text", "content", "refusal"))
        else:
            runs += [[f"[{kind or 'file'}]"], []]  # such as an image, which a case cannot hold
    # A model's text is cut wherever a citation begins, even inside a sentence.
    between = "" if message.role == "assistant" else "\n"
    message.text = "\n".join(filter(None, (between.join(filter(None, run)) for run in runs)))


def _is_call(part: dict[str, Any]) -> bool:
    kind = text_at(part, "type")
    return kind in CALLS or kind.endswith("_call") or (not kind and "toolCallId" in part)


def _call(value: dict[str, Any]) -> ToolUse:
    function = an_object(value.get("function")) or value
    # A tool that the provider runs itself, such as web_search_call, has only its type for a name.
    name = text_at(function, "name", "toolName") or text_at(value, "type").removesuffix("_call")
    arguments = decoded(first_of(function, "arguments", "args", "input", "action", "queries"))
    result = first_of(value, "output", "results")
    return ToolUse(text_at(value, "call_id", "toolCallId", "id"), name, arguments, result)


def _result(part: dict[str, Any]) -> ToolUse:
    call = text_at(part, "tool_use_id", "call_id", "toolCallId", "id")
    result = first_of(part, "response", "result", "content", "output")
    return ToolUse(call, text_at(part, "name", "toolName"), None, result)
