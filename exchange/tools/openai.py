"""OpenAI-style `messages`, as DeepEval's turns: it has no system role and no tool role."""

import json
from collections.abc import Iterator
from typing import NotRequired, TypedDict

from exchange.tables.columns import letters
from exchange.tables.rows import Row, keyword, quoted
from exchange.tables.source import Source
from exchange.tools.shapes import object_in, objects_in


class _Call(TypedDict):
    name: str
    input_parameters: dict[str, object]
    output: NotRequired[str]


class _ChatTurn(TypedDict):
    role: str
    content: str
    retrieval_context: NotRequired[object]
    tools_called: NotRequired[list[_Call]]


def cases(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    said = {letters(heading): letters(target) for heading, target in source.mapping.items()}
    target = said.get("messages", "turns")
    for row in rows:
        value = row.values.get("messages")
        listed = isinstance(value, list) or (isinstance(value, str) and value.startswith("["))
        with source.rejecting(row.where):
            yield _converted(row, target) if listed and target in ("turns", "input") else row


def _converted(row: Row, target: str) -> Row:
    instructions, turns = _read(objects_in(row, "messages"))
    values = dict(row.values)
    if instructions:
        if values.get("context"):
            raise row.refusal("a system message becomes the context, but the row has one already")
        values["context"] = instructions
    if target == "turns":
        return Row(row.where, values | {"messages": turns})
    if [turn["role"] for turn in turns] != ["user", "assistant"]:
        raise row.refusal("messages is mapped to input, but is not one question and one answer")
    question, answer = turns
    values |= {"messages": question["content"], "actual_output": answer["content"]}
    return Row(row.where, values | {"tools_called": answer.get("tools_called")})


def _read(messages: list[Row]) -> tuple[list[str], list[_ChatTurn]]:
    instructions: list[str] = []
    turns: list[_ChatTurn] = []
    calls: dict[str, _Call] = {}
    for message in messages:
        role = keyword(message.text("role"))
        if role in ("system", "developer"):
            instructions.append(_content(message))
        elif role == "tool":
            if message.text("tool_call_id") not in calls:
                raise message.refusal("a tool message's tool_call_id names no earlier call")
            calls[message.text("tool_call_id")]["output"] = _content(message)
        else:
            made = [(call.text("id"), _call(call)) for call in objects_in(message, "tool_calls")]
            calls.update(made)
            _add_turn(turns, message, role, [call for _, call in made])
    return instructions, turns


def _add_turn(turns: list[_ChatTurn], message: Row, role: str, calls: list[_Call]) -> None:
    # A message that only calls tools is one turn with the answer that follows.
    if role == "assistant" and turns and turns[-1].get("tools_called") and not turns[-1]["content"]:
        calls = turns.pop()["tools_called"] + calls
    turn = _ChatTurn(role=role, content=_content(message))
    for key in ("retrieval_context", "tools_called"):
        if key in message.values:
            turn[key] = message.values[key]
    if calls:
        turn["tools_called"] = calls
    turns.append(turn)


def _content(message: Row) -> str:
    content = message.values.get("content")
    if not isinstance(content, list):
        return (
            content
            if isinstance(content, str)
            else message.text("content" if content else "refusal")
        )
    parts = objects_in(message, "content")
    for part in parts:
        if not isinstance(part.values.get("text"), str):
            raise message.refusal(f"a message holds {quoted(part.text('type'))}; only text is read")
    return "\n".join(part.values["text"] for part in parts)


def _call(call: Row) -> _Call:
    function = object_in(call, "function")
    arguments = function.values.get("arguments") or {}
    try:
        parsed = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        parsed = None
    # A model's broken arguments are part of what is being judged.
    parameters = parsed if isinstance(parsed, dict) else {"arguments": arguments}
    return {"name": function.text("name"), "input_parameters": parameters}
