"""Asking the team's application for new answers to the goldens' inputs."""

import asyncio
import copy
import inspect
from collections.abc import Callable
from typing import Any

Content = dict[str, Any]
ANSWER_FIELDS = ("actual_output", "retrieval_context", "tools_called")


def question_of(content: Content) -> Any:
    """The input; or a conversation's turns, up to the user's last."""
    if "turns" not in content:
        return content["input"]
    turns = list(content["turns"])
    while turns and turns[-1]["role"] == "assistant":
        turns.pop()
    return turns


def answer_of(content: Content) -> str:
    return str(content["turns"][-1]["content"] if "turns" in content else content["actual_output"])


def answered(
    application: Callable[[Any], Any], golden: Content, run: Callable[[Any], Any] = asyncio.run
) -> Content:
    """The golden with a new answer. It keeps its `retrieval_context` unless the application
    returns one, and never keeps its old tool calls."""
    answer = application(copy.deepcopy(question_of(golden)))
    answer = run(answer) if inspect.iscoroutine(answer) else answer
    given = answer if isinstance(answer, dict) else {"actual_output": answer}
    if not isinstance(given.get("actual_output"), str) or given.keys() - set(ANSWER_FIELDS):
        raise TypeError(
            f"For {golden['name']} the application returned {answer!r:.200}. It must return text, "
            f"or a dict with {', '.join(ANSWER_FIELDS)}, of which the last two are optional."
        )
    given = {name: value for name, value in given.items() if value is not None}
    if "tools_called" in given:
        given["tools_called"] = [_as_data(call) for call in given["tools_called"]]
    if "turns" not in golden:
        return golden | {"tools_called": []} | given
    extras = {name: given[name] for name in ANSWER_FIELDS[1:] if name in given}
    reply = {"role": "assistant", "content": given["actual_output"], **extras}
    return golden | {"turns": [*question_of(golden), reply]}


def _as_data(call: Any) -> Any:
    """A tool call is a dict, or DeepEval's own ToolCall."""
    return call.model_dump(exclude_none=True) if hasattr(call, "model_dump") else call
