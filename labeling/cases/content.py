"""The part of a case that a rubric is about. Reviewers and the judge see this and no more."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import GetPydanticSchema
from typing_extensions import TypedDict

# DeepEval takes a golden for a conversation only if it has a scenario. This one says nothing.
PLAIN_SCENARIO = "A recorded conversation"


class ToolCall(TypedDict, total=False):
    name: str
    description: str
    reasoning: str
    input_parameters: dict[str, object]
    output: object


class ConversationTurn(TypedDict, total=False):
    role: str  # user or assistant
    content: str
    retrieval_context: list[str]
    tools_called: list[ToolCall]


class CaseFields(TypedDict, total=False):
    input: str
    turns: list[ConversationTurn]
    context: list[str]
    retrieval_context: list[str]
    tools_called: list[ToolCall]
    actual_output: str
    expected_tools: list[ToolCall]
    expected_output: str


# Code looks a field up by its name in a rubric, which a TypedDict forbids. The API gets the type.
Content = Annotated[dict[str, Any], GetPydanticSchema(lambda _, schema_of: schema_of(CaseFields))]

# In the order in which a case is read.
FIELDS = {
    "input": "Input",
    "turns": "Conversation",
    "context": "Context",
    "retrieval_context": "Retrieved passages",
    "tools_called": "Tools called",
    "actual_output": "Actual output",
    "expected_tools": "Expected tools",
    "expected_output": "Expected output",
}
# What a conversation can show beside its turns' words, and may do without. The first two belong to
# single turns. The context, such as the system prompt, holds for every turn.
TURN_FIELDS = ("retrieval_context", "tools_called", "context")
ESSENTIAL = ("input", "turns", "actual_output")  # no rubric can make these optional


def shown(content: Content, fields: Sequence[str]) -> Content:
    visible = {name: content[name] for name in FIELDS if name in fields and name in content}
    if "turns" in visible:
        kept = ["role", "content", *(name for name in TURN_FIELDS if name in fields)]
        visible["turns"] = [{k: turn[k] for k in kept if k in turn} for turn in visible["turns"]]
    return visible


def lacking(content: Content, fields: Sequence[str]) -> list[str]:
    optional = TURN_FIELDS if "turns" in fields else ()
    return [name for name in fields if name not in content and name not in optional]


def evidence_in(cases: Iterable[Content]) -> tuple[list[str], list[str]]:
    """The fields that a rubric needs to show all of these cases, and those that some case lacks."""
    shapes = {frozenset(content).union(*content.get("turns", [])) for content in cases}
    fields = [name for name in FIELDS if any(name in shape for shape in shapes)]
    if shapes and all("turns" in shape for shape in shapes):
        return [name for name in fields if name in ("turns", *TURN_FIELDS)], []
    shapes = {shape for shape in shapes if "input" in shape}
    fields = [name for name in fields if name != "turns" and any(name in s for s in shapes)]
    rare = [name for name in fields if not all(name in shape for shape in shapes)]
    return fields, [name for name in rare if name not in ESSENTIAL]


def in_words(fields: Sequence[str]) -> str:
    """Such as "the conversation, the context and the tools called"."""
    names = [f"the {'conversation' if f == 'turns' else f.replace('_', ' ')}" for f in fields]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def opening_words(content: Content, fields: Sequence[str]) -> str:
    """The start of a case's first field, to recognise it by in a list."""
    first = next(iter(shown(content, fields).values()), "")
    if isinstance(first, list):
        first = first[0] if first else ""
    if isinstance(first, dict):  # a turn or a tool call
        first = first.get("content", first.get("name"))
    words = " ".join(str(first)[:400].split())
    return words if len(words) <= 120 else f"{words[:119]}…"


def opening_of_answer(content: Content, fields: Sequence[str]) -> str:
    """The start of a case's answer, or of its first field if these fields have no answer."""
    return opening_words(content, ["actual_output"] if "actual_output" in fields else fields)


def question_and_answer(content: Content, most: int = 600) -> dict[str, str]:
    """The start of each. Those of a conversation are its last turns by user and assistant."""
    last = {turn["role"]: turn["content"] for turn in content.get("turns", [])}
    texts = {
        "question": content.get("input", last.get("user", "")),
        "answer": content.get("actual_output", last.get("assistant", "")),
    }
    return {name: text[:most] + "…" * (len(text) > most) for name, text in texts.items()}
