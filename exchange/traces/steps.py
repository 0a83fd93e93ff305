"""The spans of a trace that could be its case, and the fields inside them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from exchange.tables import limits
from exchange.tables.rows import as_text
from exchange.traces.messages import ChatMessage, answer_in, messages_in, question_in, reply_in
from exchange.traces.spans import Span, decoded

LONG_AGO = datetime.min.replace(tzinfo=UTC)
DEEPEST, ITEMS_OF_A_LIST = 5, 5
QUESTION, ANSWER = "input", "actual_output"
_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}", re.IGNORECASE)


class Field(NamedTuple):
    text: str
    is_object: bool = False  # of the application's own shape, so the text is JSON
    is_chat: bool = False


class Side:
    """A span's input or output."""

    def __init__(self, name: str, given: Any, of_a_model: bool) -> None:
        self.name, self.given, self.value = name, given, decoded(given)
        self.role, self.of_a_model = "user" if name == "input" else "assistant", of_a_model
        self.messages = messages_in(self.value, self.role, of_a_model=of_a_model)
        if name == "input" and not of_a_model and isinstance(self.value, dict):
            self.messages = [] if answer_in(self.messages) else self.messages

    @cached_property
    def fields(self) -> dict[str, Field]:
        """By dotted name. Empty if nothing was recorded."""
        found = dict(self._fields(self.name, self.value, self.messages, 0))
        if self.name in found and found[self.name].is_object:
            found[self.name] = Field(as_text(self.given), is_object=True)
        return found

    @property
    def text(self) -> str:
        """What it says, if it is plain text or in a published format."""
        whole = self.fields.get(self.name)
        return whole.text if whole and not whole.is_object else ""

    @property
    def is_clear(self) -> bool:
        whole = self.fields.get(self.name)
        if whole is None or whole.is_object:
            return False
        # Messages that end in an answer are the turns before, and the question is elsewhere.
        return self.role == "assistant" or self.of_a_model or not answer_in(self.messages)

    def _fields(
        self, name: str, value: Any, chat: list[ChatMessage], depth: int
    ) -> Iterator[tuple[str, Field]]:
        if chat:
            text = question_in(chat) if self.role == "user" else answer_in(chat)
            if text or (self.role == "assistant" and any(each.calls for each in reply_in(chat))):
                is_history = self.role == "user" and bool(answer_in(chat))
                yield name, Field(text, is_chat=not is_history)
        elif not isinstance(value, dict | list) or depth == DEEPEST:
            if as_text(value).strip():
                yield name, Field(as_text(value), isinstance(value, dict | list))
        else:
            parts = value.items() if isinstance(value, dict) else enumerate(value[:ITEMS_OF_A_LIST])
            inner = [
                each
                for key, part in parts
                for each in self._fields(
                    f"{name}.{storable(str(key))}", part, messages_in(part, self.role), depth + 1
                )
            ]
            if inner:
                yield name, Field(as_text(value), is_object=True)
                yield from inner


@dataclass(eq=False)
class Step:
    span: Span
    parent: "Step | None"
    input: Side
    output: Side
    label: str  # its name, made unique in the trace
    earlier: list["Step"] = field(default_factory=list)  # the calls that it goes on from

    def side(self, target: str) -> Side:
        return self.input if target == QUESTION else self.output

    @property
    def is_whole(self) -> bool:
        return bool(self.input.fields and self.output.fields)

    @property
    def calls_tools(self) -> bool:
        return any(message.calls for message in reply_in(self.output.messages))

    @property
    def instructions(self) -> list[str]:
        said = (*self.input.messages, *self.output.messages)
        return list(dict.fromkeys(m.text for m in said if m.role == "system" and m.text))

    def ancestors(self) -> Iterator["Step"]:
        step = self.parent
        while step:
            yield step
            step = step.parent


class Trace:
    def __init__(self, trace: str, spans: Sequence[Span]) -> None:
        self.id, self.spans = trace, sorted(spans, key=lambda span: span.start or LONG_AGO)
        self.start = next((span.start for span in self.spans if span.start), None)
        self.all_steps = sorted(_steps(self.spans), key=lambda step: step.span.start or LONG_AGO)
        tops = [step for step in self.all_steps if not step.parent]
        self.root = tops[0] if len(tops) == 1 and not tops[0].span.parent else None
        gone = _join_loops(self.all_steps)
        left = [step for step in self.all_steps if step not in gone]
        # Those with no question and answer around them.
        outer = [step for step in left if not any(each.is_whole for each in step.ancestors())]
        self.failed = any(_ends_the_trace(step, outer) for step in outer if step.span.failed)
        self.failed |= any(_passes_on_a_failure(step, outer) for step in left if step.span.failed)
        self.calls = [step for step in left if step.span.kind == "model" and not step.span.failed]
        said = [step for step in left if step.input.fields or step.output.fields]
        said = [step for step in said if not step.span.failed and not _repeats_its_parent(step)]
        _tell_apart(said)
        self.steps = {step.label: step for step in said}
        self.outermost = [step for step in outer if self.steps.get(step.label) is step]

    def case(self) -> Step | None:
        """The outermost span with a question and an answer, unless another could be meant."""
        whole = [step for step in self.outermost if step.is_whole]
        if len(whole) != 1:
            return None
        for step in self.outermost:
            for target in (QUESTION, ANSWER) if step is not whole[0] else ():
                texts = {each.text for each in step.side(target).fields.values()}
                if texts and whole[0].side(target).text not in texts:
                    return None
        return whole[0]

    def rename(self, step: Step, label: str) -> None:
        step.label = label
        self.steps = {each.label: each for each in self.steps.values()}

    def text_at(self, span: str, name: str) -> str:
        step = self.steps.get(span)
        found = step and (step.input.fields.get(name) or step.output.fields.get(name))
        return found.text if found else ""

    def writer_of(self, answer: str, step: Step) -> Step | None:
        """The model's call that wrote this answer, and so no guard, router or grader."""
        if step.span.kind == "model" and step.input.messages:
            return step
        wrote = [(each, each.output.text.strip()) for each in self.calls if each.output.fields]
        answer = answer.strip()
        same = (each for each, text in wrote if text == answer and each.output.is_clear)
        # The application may have added to it, such as a list of sources.
        within = (each for each, text in wrote if 2 * len(text) > len(answer) and text in answer)
        return next(same, None) or next(within, None)


def storable(text: str) -> str:
    return str(limits.mended(text)[0])


def plain_name(name: str) -> str:
    """Without the ids that differ from trace to trace."""
    return " ".join(_ID.sub("*", storable(name)).split())[: limits.NAME_CHARACTERS] or "span"


def _steps(spans: Sequence[Span]) -> Iterator[Step]:
    """What happens inside a tool or a retriever is never the case."""
    known = {span.id for span in spans}
    children = defaultdict(list)
    for span in spans:
        children[span.parent if span.parent in known else None].append(span)
    waiting: list[tuple[Span, Step | None]] = [(span, None) for span in children[None]]
    for span, parent in waiting:
        if span.kind in ("model", "other"):
            sides = (Side(n, span.recorded(n), span.kind == "model") for n in ("input", "output"))
            yield (step := Step(span, parent, next(sides), next(sides), plain_name(span.name)))
            waiting += [(child, step) for child in children.pop(span.id, [])]


def _join_loops(steps: Sequence[Step]) -> set[Step]:
    """A model that calls tools is called again. Returns the calls that a later one stands for."""
    gone = set()
    calls = [step for step in steps if step.span.kind == "model"]
    for before, step in pairwise(calls):
        has_results = any(message.results for message in step.input.messages)
        if (
            before.calls_tools
            and step.input.messages
            and step.input.text in ("", before.input.text)
            and (has_results or step.instructions == before.instructions)
            and before not in step.ancestors()
        ):
            gone.add(before)
            step.earlier = [*before.earlier, before]
            if not step.input.text:  # the provider keeps the history
                asked = before.input.messages or [ChatMessage("user", before.input.text)]
                step.input.messages[:0] = [*asked, *before.output.messages]
                del step.input.fields
    return gone


def _ends_the_trace(failed: Step, outer: Sequence[Step]) -> bool:
    """A failure does not, if the call was made again or a side step failed before the answer."""
    later = [step for step in outer[outer.index(failed) + 1 :] if not step.span.failed]
    later = [step for step in later if step.is_whole]
    if any(failed in step.ancestors() for step in outer):
        return True
    asked = failed.input
    return not any(not asked.fields or asked.fields == step.input.fields for step in later)


def _passes_on_a_failure(failed: Step, outer: Sequence[Step]) -> bool:
    """Whether its error message is the output of the span around it."""
    around = failed.parent
    if around is None or around not in outer or not around.output.fields:
        return False
    return bool(around.output.value == failed.output.value)


def _repeats_its_parent(step: Step) -> bool:
    """Langfuse copies a root span's name, input and output to the trace."""
    parent = step.parent
    if parent is None or plain_name(parent.span.name) != plain_name(step.span.name):
        return False
    is_same = (parent.input.value, parent.output.value) == (step.input.value, step.output.value)
    return is_same and parent.input.fields == step.input.fields and step.is_whole


def _tell_apart(steps: Sequence[Step]) -> None:
    """By their order only at last, since calls that run at once start in any order."""
    ways: list[Callable[[Step], str]] = [
        lambda step: f" in {plain_name(step.parent.span.name)}" if step.parent else "",
        lambda step: f" ({plain_name(step.instructions[0][:30])})" if step.instructions else "",
    ]
    named = defaultdict(list)
    for step in steps:
        named[step.label].append(step)
    for alike in (each for each in named.values() if len(each) > 1):
        endings = ([way(step) for step in alike] for way in ways)
        in_order = [f" ({place} of {len(alike)})" for place in range(1, len(alike) + 1)]
        distinct = next((each for each in endings if len(set(each)) == len(alike)), in_order)
        for step, ending in zip(alike, distinct, strict=True):
            step.label += ending
