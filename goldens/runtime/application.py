"""Asking the team's application for new answers to the goldens' inputs."""

import asyncio
import copy
import inspect
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Content = dict[str, Any]
ANSWER_FIELDS = ("actual_output", "retrieval_context", "tools_called")


def load(path: str) -> Callable[[Any], Any]:
    sys.path.insert(0, str(Path.cwd()))
    return pkgutil.resolve_name(path)  # type: ignore[no-any-return, unused-ignore]


def question_of(content: Content) -> Any:
    """The input; or a conversation's turns, up to the user's last."""
    if "turns" not in content:
        return content["input"]
    turns = list(content["turns"])
    while turns and turns[-1]["role"] == "assistant":
        turns.pop()
    return turns


def answered(application: Callable[[Any], Any], golden: Content) -> Content:
    """The golden with a new answer. Its old passages stay, unless the application gives its own;
    its old tool calls never do."""
    answer = application(copy.deepcopy(question_of(golden)))
    answer = asyncio.run(answer) if inspect.iscoroutine(answer) else answer
    given = answer if isinstance(answer, dict) else {"actual_output": answer}
    if not isinstance(given.get("actual_output"), str) or given.keys() - set(ANSWER_FIELDS):
        raise TypeError(
            f"For {golden['name']} the application returned {answer!r:.200}. It must return text, "
            f"or a dict with {', '.join(ANSWER_FIELDS)}, of which the last two are optional."
        )
    if "turns" not in golden:
        return golden | {"tools_called": []} | given
    extras = {name: given[name] for name in ANSWER_FIELDS[1:] if name in given}
    reply = {"role": "assistant", "content": given["actual_output"], **extras}
    return golden | {"turns": [*question_of(golden), reply]}
