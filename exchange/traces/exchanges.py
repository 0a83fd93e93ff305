"""From a trace's spans to what the user asked, and what the application did and answered."""

import re
from dataclasses import dataclass
from datetime import datetime

from exchange.reading.headings import words_in
from exchange.tables.rows import as_text
from exchange.traces.messages import ToolUse, reply_in
from exchange.traces.shapes import Places
from exchange.traces.spans import Span, an_object, decoded, first_of
from exchange.traces.steps import ANSWER, LONG_AGO, QUESTION, Step, Trace
from exchange.traces.tool_calls import tool_calls

PASSAGE_KEYS = ("page_content", "pageContent", "content", "text")
LIBRARIES_OWN = ("ls_", "langgraph_", "checkpoint_")  # in metadata: settings and ids
MOST_SLICES, LONGEST_SLICE, SHORTEST_ID = 50, 200, 3
WHO_ASKED = re.compile(
    r"(user|customer|session|thread|conversation)_?(id|uuid|name|key)?$|email|(^|_)ip($|_)"
)


@dataclass
class Exchange:
    id: str
    start: datetime
    session: str
    question: str
    answer: str
    instructions: list[str]
    tools: list[ToolUse] | None  # none if the trace does not show whether any were called
    passages: list[str] | None
    slices: dict[str, str]
    ends_in_calls: set[str]  # the ids of the tool calls that are its last word
    goes_on_from: set[str]  # the ids of the calls whose results its model was given


def exchange_of(trace: Trace, places: Places) -> Exchange | None:
    """None if the trace lacks the span that answers."""
    if not (step := trace.steps.get(places[ANSWER][0])):
        return None
    answer = trace.text_at(*places[ANSWER])
    writer = trace.writer_of(answer, step)
    answering = [step, *step.earlier, *([writer, *writer.earlier] if writer else [])]
    tools = tool_calls(trace, answering)
    retrievers = [span for span in trace.spans if span.kind == "retriever"]
    last_calls = {call.id for message in reply_in(step.output.messages) for call in message.calls}
    heard = (writer or step).input.messages
    return Exchange(
        id=trace.id,
        start=trace.start or LONG_AGO,
        session=next((span.session for span in trace.spans if span.session), ""),
        question=trace.text_at(*places[QUESTION]),
        answer=answer,
        instructions=(writer and writer.instructions) or step.instructions,
        tools=tools if tools or (writer and heard) else None,
        passages=[text for span in retrievers for text in _passages(span)] if retrievers else None,
        slices=_slices(trace, writer),
        ends_in_calls=set() if answer else last_calls,
        goes_on_from={result.id for message in heard for result in message.results},
    )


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


def _slices(trace: Trace, writer: Step | None) -> dict[str, str]:
    top, start = (trace.root or trace.all_steps[0]).span, trace.start
    given = (writer.span.metadata if writer else {}) | {k: v for k, v in top.metadata.items() if v}
    given = {k: v for k, v in given.items() if not k.startswith(LIBRARIES_OWN)}
    if tags := decoded(given.get("tags")):
        given["tags"] = ", ".join(map(as_text, tags)) if isinstance(tags, list) else tags
    texts = {k: as_text(v) for k, v in given.items() if k and not isinstance(v, list | dict)}
    ids = {span.session for span in trace.spans}
    ids |= {as_text(v) for s in trace.spans for k, v in s.metadata.items() if _names_who_asked(k)}

    def has_an_id(text: str) -> bool:
        return text in ids or any(len(id) >= SHORTEST_ID and id in text for id in ids)

    kept = [(k, text) for k, text in texts.items() if 0 < len(text) <= LONGEST_SLICE]
    kept = [(k, text) for k, text in kept if not has_an_id(text)]
    kept = [(k, text) for k, text in kept if words_in(k)[-1:] not in (["id"], ["uuid"])]
    own = {
        "name": "" if has_an_id(top.name) else top.name,
        "time": start.isoformat(timespec="seconds") if start else "",
    }
    return dict(kept[:MOST_SLICES]) | {name: text for name, text in own.items() if text}


def _names_who_asked(key: str) -> bool:
    """`user` and `langfuse_session_id` do, and `user_tier` does not."""
    return bool(WHO_ASKED.search("_".join(words_in(key))))
