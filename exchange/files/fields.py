"""From a row to a case's content: a plain dict under DeepEval's field names."""

import re
from collections.abc import Callable
from typing import Any

from exchange.tables.columns import Columns, check_headings, named_twice
from exchange.tables.rows import Row, as_text, keyword, quoted
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from labeling.cases.content import Content

TEXTS = ("input", "actual_output", "expected_output")
PASSAGES = ("context", "retrieval_context")
TOOLS = ("tools_called", "expected_tools")

_ROLES = dict.fromkeys(("user", "human", "customer"), "user") | dict.fromkeys(
    ("assistant", "agent", "ai", "bot", "chatbot", "gpt", "model"), "assistant"
)
MOST_ROLES_ASKED = 10
_TOOL = Columns(["name"], ["description", "reasoning", "input_parameters", "output"])
_TURN = Columns(["role", "content"], ["retrieval_context", "tools_called"])
# DeepEval writes these itself; neither a reviewer nor the judge is shown them.
_PASSED_OVER = {"type", "user_id", "userid", "metadata", "order", "comments"}
# A passage may well start with "[1]", which is no list.
LIST_OF_TEXTS = re.compile(r"""\s*\[\s*(["']|\]\s*$|\{\s*["'])""")
# How DeepEval saves a passage with its source. GEval shows it as "source: text".
_SOURCED = re.compile(r"\Adeepeval_source=(.*?),deepeval_context=")


def content_of(row: Row, source: Source) -> Content:
    content = {
        field: value
        for field, read in _READERS.items()
        if row.values.get(field) is not None and (value := read(row, field)) is not None
    }
    if "turns" not in content and not content.get("input", "").strip():
        filled = [column for column, value in row.values.items() if value not in (None, "")]
        raise row.refusal(f"no input or turns; the row has only {', '.join(filled[:12])}")
    for turn in content.get("turns", []):
        turn["role"] = _role(turn["role"], row, source)
    return content


def _role(role: str, row: Row, source: Source) -> str:
    said = {keyword(text): keyword(meaning) for text, meaning in source.values.items()}
    if known := _ROLES.get(said.get(role, role)):
        return known
    asked = source.found.unclear_roles
    asked += [role] if role not in asked and len(asked) < MOST_ROLES_ASKED else []
    raise row.refusal(f"is the role {quoted(role)} the user or the assistant? It must be one")


def _text(row: Row, field: str) -> str | None:
    value = row.values.get(field)
    return None if value is None else as_text(value)


def _passages(row: Row, field: str) -> list[str] | None:
    value = row.values.get(field)
    if value is None or value == "":
        return None
    if isinstance(value, str) and LIST_OF_TEXTS.match(value):
        value = row.nested(field)
    passages = value if isinstance(value, list) else [value]
    if any(passage is None or isinstance(passage, (list, dict)) for passage in passages):
        raise row.refusal(f'{field} must be a text or a list of texts, such as ["one", "two"]')
    texts = map(as_text, passages)
    return [_SOURCED.sub(r"\1: ", text) if _SOURCED.match(text) else text for text in texts]


def _tools(row: Row, field: str) -> list[dict[str, object]] | None:
    calls = _parts(row, field, _TOOL)
    return None if calls is None else [_tool(call) for call in calls]


def _tool(call: Row) -> dict[str, object]:
    parameters = call.nested("input_parameters")
    if not isinstance(parameters, dict | None):
        raise call.refusal("input_parameters must be an object in braces")
    return _present(
        {
            "name": call.name("name"),
            "description": _text(call, "description"),
            "reasoning": _text(call, "reasoning"),
            "input_parameters": parameters,
            "output": call.values.get("output"),
        }
    )


def _turns(row: Row, field: str) -> list[dict[str, object]] | None:
    return [_turn(turn) for turn in _parts(row, field, _TURN) or []] or None


def _turn(turn: Row) -> dict[str, object]:
    role = keyword(turn.name("role"))
    if turn.values.get("content") is None:
        raise turn.refusal("no content")
    return _present(
        {
            "role": role,
            "content": _text(turn, "content"),
            "retrieval_context": _passages(turn, "retrieval_context"),
            "tools_called": _tools(turn, "tools_called"),
        }
    )


def _parts(row: Row, field: str, columns: Columns) -> list[Row] | None:
    """A list of objects, each as a row of its own so that a refusal can point at it."""
    value = row.nested(field)
    if value is None:
        return None
    if not isinstance(value, list) or not all(isinstance(part, dict) for part in value):
        needs = " and ".join(columns.missing([]))
        raise row.refusal(f"{field} must be a list of objects, each with {needs}")
    return [_part(f"{row.where}, {field} {n}", part, columns) for n, part in enumerate(value, 1)]


def named_row(where: str, values: dict[str, Any], columns: Columns) -> Row:
    """An object inside a row, with its keys read as headings are."""
    check_headings(list(values), where)
    names = columns.names(list(values))
    if twice := named_twice(names):
        raise Refused(f"{where}: two keys are named {twice}. Rename or remove one.")
    return Row(where, dict(zip(names, values.values(), strict=True)))


def _part(where: str, values: dict[str, Any], columns: Columns) -> Row:
    part = named_row(where, values, columns)
    for key in _present(part.values):
        if key not in columns.known and key not in _PASSED_OVER:
            raise part.refusal(f"{key} would be lost; the keys are {', '.join(columns.known)}")
    return part


def _present(values: dict[str, object]) -> dict[str, object]:
    return {key: value for key, value in values.items() if value is not None}


_READERS: dict[str, Callable[[Row, str], Any]] = {
    **dict.fromkeys(TEXTS, _text),
    **dict.fromkeys(PASSAGES, _passages),
    **dict.fromkeys(TOOLS, _tools),
    "turns": _turns,
}
