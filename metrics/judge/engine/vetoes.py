"""Rules that fail a case whatever the model would say."""

import json
from collections.abc import Mapping
from typing import Any, NoReturn, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from .failures import ErrorCause, Unscored

PATTERN_SECONDS = 0.25


class Veto(BaseModel):
    """One rule about the answer: the actual output, or the assistant's turns."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    must_contain: str | None = Field(None, min_length=1, max_length=1000)
    must_not_contain: str | None = Field(None, min_length=1, max_length=1000)
    must_match: str | None = Field(None, min_length=1, max_length=1000)
    must_not_match: str | None = Field(None, min_length=1, max_length=1000)
    valid_json: bool | None = None
    expected_tools_called: bool | None = None

    @model_validator(mode="after")
    def _is_one_rule(self) -> Self:
        if sum(bool(value) for _, value in self) != 1:
            raise ValueError(f"a veto is exactly one of {', '.join(type(self).model_fields)}")
        return self

    def __str__(self) -> str:
        name, value = next((name, value) for name, value in self if value)
        return name if value is True else f"{name}: {value}"

    def allows(self, content: Mapping[str, object]) -> bool:
        answer = answer_of(content)
        if self.must_contain:
            return self.must_contain.casefold() in answer.casefold()
        if self.must_not_contain:
            return self.must_not_contain.casefold() not in answer.casefold()
        if self.must_match:
            return _matches(self.must_match, answer)
        if self.must_not_match:
            return not _matches(self.must_not_match, answer)
        if self.valid_json:
            return _is_json(answer)
        return _tools(content, "expected_tools") <= _tools(content, "tools_called")


def first_broken(vetoes: list[Veto], content: Mapping[str, object]) -> Veto | None:
    return next((veto for veto in vetoes if not veto.allows(content)), None)


def answer_of(content: Mapping[str, Any]) -> str:
    if "turns" in content:
        return "\n".join(t["content"] for t in content["turns"] if t["role"] == "assistant")
    return content.get("actual_output") or ""


def _matches(pattern: str, answer: str) -> bool:
    # Unlike `re` it can time out. Imported here: it is not installed with DeepEval, and few judges
    # need it.
    import regex

    try:
        return regex.search(pattern, answer, timeout=PATTERN_SECONDS) is not None
    except TimeoutError:
        raise Unscored(
            ErrorCause.SLOW_PATTERN, f"{pattern} took over {PATTERN_SECONDS} s"
        ) from None


def _is_json(answer: str) -> bool:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    try:
        json.loads(answer, parse_constant=refuse)
    except (ValueError, RecursionError):
        return False
    return True


def _tools(content: Mapping[str, Any], field: str) -> set[str]:
    return {call["name"] for call in content.get(field) or []}
