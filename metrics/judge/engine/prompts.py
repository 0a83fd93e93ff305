"""Fills the placeholders of a team's own prompt: literally, once, and with no template engine."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .definition import Message

PLACEHOLDER = re.compile(r"\{\{ *([^\W\d]\w*) *\}\}|\{([^\W\d]\w*)\}")
OTHER_NAMES = {"question": "input", "answer": "actual_output"}


def field_named(name: str) -> str:
    return OTHER_NAMES.get(name, name)


def placeholders(texts: Iterable[str]) -> list[str]:
    names = (double or single for text in texts for double, single in PLACEHOLDER.findall(text))
    return list(dict.fromkeys(names))


def filled(prompt: list[Message], content: Mapping[str, Any]) -> list[Message]:
    def text(found: re.Match[str]) -> str:
        field = field_named(found[1] or found[2])
        return _as_text(field, value_of(field, content))

    return [Message(role=m.role, content=PLACEHOLDER.sub(text, m.content)) for m in prompt]


def value_of(field: str, content: Mapping[str, Any]) -> Any:
    """A conversation's turns hold only role and content. Their other fields are gathered."""
    turns = content.get("turns") or []
    if field == "turns":
        return [{"role": turn["role"], "content": turn["content"]} for turn in turns]
    gathered = [item for turn in turns for item in turn.get(field) or []]
    return gathered or content.get(field)


def transcript(messages: list[Message]) -> str:
    """For showing a prompt. A lone message of the user needs no heading."""
    if len(messages) == 1:
        return messages[0].content
    return "\n\n".join(f"[{message.role}]\n{message.content}" for message in messages)


def _as_text(field: str, value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if field == "turns":
        return "\n".join(f"{turn['role']}: {turn['content']}" for turn in value)
    if field in ("context", "retrieval_context"):
        return "\n\n".join(value)
    # PostgreSQL reorders the keys of stored JSON; the prompt must not depend on that.
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
