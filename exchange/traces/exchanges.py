"""From a trace's spans to what the user asked, and what the application did and answered."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from exchange.tables.rows import as_text
from exchange.traces.messages import ChatMessage, ToolUse, messages_in
from exchange.traces.spans import Span, an_object, decoded, first_of

QUESTION_KEYS = ("question", "query", "user_input", "user_message", "input", "prompt", "message")
ANSWER_KEYS = ("answer", "output", "result", "response", "reply", "content", "text", "message")
PASSAGE_KEYS = ("page_content", "pageContent", "content", "text")
MOST_SLICES, LONGEST_SLICE = 50, 200
LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass
class Exchange:
    id: str
    start: datetime
    session: str
    question: str
    answer: str
    instructions: list[str]
    tools: list[ToolUse] | None  # none if the export could not hold any
    passages: list[str] | None
    slices: dict[str, str]
    ends_in_calls: set[str]  # the ids of the tool calls that are its last word
    goes_on_from: set[str]  # the ids of the calls whose results its model was given


def exchange_of(trace: str, spans: Sequence[Span]) -> Exchange:
    spans = sorted(spans, key=lambda span: span.start or LONG_AGO)
    known = {span.id for span in spans}
    tops = [span for span in spans if span.parent not in known]
    # Langfuse may give a trace no input or output of its own, and leave them to its first span.
    below = [span for span in spans if len(tops) == 1 and span.parent == tops[0].id]
    roots = [s for s in (*tops[: len(tops) == 1], *below[: len(below) == 1]) if s.kind == "other"]
    models = [span for span in spans if span.kind == "model" and span.input is not None]
    last = models[-1] if models else next(iter(roots), None)
    asked = _chat(last.input, "user", QUESTION_KEYS) if last else []
    said = _chat(last.output, "assistant", ANSWER_KEYS)[-1:] if last else []
    questions = [_said_last(root.input, "user", QUESTION_KEYS) for root in roots]
    answers = [_said_last(root.output, "assistant", ANSWER_KEYS) for root in roots]
    questions += [_last(asked, "user"), *(_whole(root.input) for root in roots)]
    answers += [_last(said, "assistant"), *(_whole(root.output) for root in roots)]
    answer = next(filter(None, answers), "")
    retrievers = [span for span in spans if span.kind == "retriever"]
    tools = [_tool(span) for span in spans if span.kind == "tool"] or _calls([*asked, *said])
    return Exchange(
        id=trace,
        start=next((span.start for span in spans if span.start), LONG_AGO),
        session=next((span.session for span in spans if span.session), ""),
        question=next(filter(None, questions), ""),
        answer=answer,
        instructions=[message.text for message in asked if message.role == "system"],
        tools=tools if tools or any(span.has_steps for span in spans) else None,
        passages=[text for span in retrievers for text in _passages(span)] if retrievers else None,
        slices=_slices(spans, tops[0] if tops else spans[0], last),
        ends_in_calls=set() if answer else {call.id for each in said for call in each.calls},
        goes_on_from={call for message in asked for call in message.results},
    )


def _chat(value: Any, role: str, keys: Sequence[str]) -> list[ChatMessage]:
    """A model that is given plain text, or gives it, has one message."""
    text = _plain(value, keys)
    return messages_in(value) or ([ChatMessage(role, text)] if text else [])


def _said_last(value: Any, role: str, keys: Sequence[str]) -> str:
    """A named value, such as `answer`, goes before any chat history beside it."""
    messages = messages_in(value)
    named = first_of(an_object(value), *keys[:2])
    if messages and not isinstance(named, str):
        return _last(messages if role == "user" else messages[-1:], role)
    return _plain(value, keys)


def _last(messages: Sequence[ChatMessage], role: str) -> str:
    return next((each.text for each in reversed(messages) if each.role == role and each.text), "")


def _plain(given: Any, keys: Sequence[str]) -> str:
    """The text itself, or the one text that an object or a function's arguments plainly hold."""
    value = decoded(given)
    if isinstance(value, dict) and value.keys() <= {"args", "kwargs"}:
        return _plain(value.get("kwargs"), keys) or _plain(value.get("args"), keys)
    if isinstance(value, dict):
        if named := [value[key] for key in keys if isinstance(value.get(key), str)]:
            return str(named[0])
        value = list(value.values()) if len(value) == 1 else None
    if isinstance(value, list):
        value = value[0] if len(value) == 1 else None
    return value if isinstance(value, str) else ""


def _whole(value: Any) -> str:
    """Data of the application's own shape, as JSON."""
    is_empty = decoded(value) in (None, {}, [], {"args": [], "kwargs": {}}, {"output": None})
    return "" if is_empty or messages_in(value) else as_text(decoded(value))


def _tool(span: Span) -> ToolUse:
    result = decoded(span.output)
    if isinstance(result, dict) and result.keys() == {"output"}:
        result = result["output"]
    if (messages := messages_in(result)) and messages[0].role == "tool":
        result = messages[0].text
    return ToolUse(span.id, span.name, span.input, result)


def _calls(messages: Sequence[ChatMessage]) -> list[ToolUse]:
    """Those since the user last spoke, with their results."""
    spoke = [at for at, message in enumerate(messages) if message.role == "user" and message.text]
    since = messages[spoke[-1] :] if spoke else messages
    results = {call: result for message in since for call, result in message.results.items()}
    calls = [call for message in since for call in message.calls]
    return [ToolUse(each.id, each.name, each.arguments, results.get(each.id)) for each in calls]


def _passages(span: Span) -> list[str]:
    found = decoded(span.output)
    if isinstance(found, dict):
        found = next((part for part in found.values() if isinstance(part, list)), [found])
    documents = found if isinstance(found, list) else [found] * bool(found)
    return [
        as_text(first_of(an_object(each.get("kwargs")) or each, *PASSAGE_KEYS) or each)
        if isinstance(each, dict)
        else as_text(each)
        for each in documents
    ]


def _slices(spans: Sequence[Span], top: Span, last: Span | None) -> dict[str, str]:
    start = next((span.start for span in spans if span.start), None)
    given = (last.metadata if last else {}) | {k: v for k, v in top.metadata.items() if v}
    if tags := decoded(given.get("tags")):
        given["tags"] = ", ".join(map(as_text, tags)) if isinstance(tags, list) else tags
    texts = {k: as_text(v) for k, v in given.items() if k and not isinstance(v, list | dict)}
    kept = [(k, text) for k, text in texts.items() if 0 < len(text) <= LONGEST_SLICE]
    own = {"name": top.name, "time": start.isoformat(timespec="seconds") if start else ""}
    return dict(kept[:MOST_SLICES]) | {name: text for name, text in own.items() if text}
