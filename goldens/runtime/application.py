"""Asking the team's application for new answers to the goldens' inputs."""

import asyncio
import copy
import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

Content = dict[str, Any]
ANSWER_FIELDS = ("actual_output", "retrieval_context", "tools_called")
AT_ONCE = 8  # calls to an async application
CRASHES = (Exception, SystemExit, asyncio.CancelledError)


def fields_judged(plan: Mapping[str, Any]) -> set[str]:
    """The fields that the judge reads, of those that an application's answer can change."""
    read = {field for member in plan["members"] for field in member["definition"]["fields"]}
    return read & {*ANSWER_FIELDS, "turns"}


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


def ask_all(
    application: Callable[[Any], Any], goldens: Mapping[str, Content], runner: asyncio.Runner
) -> dict[str, Content | BaseException]:
    """Each golden with a new answer, or the error that the application raised instead.

    A plain function is called outside any event loop, since it may start its own.
    """
    results: dict[str, Content | BaseException] = {}
    waiting: dict[str, Awaitable[Any]] = {}
    for name, golden in goldens.items():
        try:
            answer = application(copy.deepcopy(question_of(golden)))
            if inspect.isawaitable(answer):
                waiting[name] = answer
            else:
                results[name] = answered(golden, answer)
        except CRASHES as error:
            results[name] = error

    async def finish(name: str, room: asyncio.Semaphore) -> None:
        async with room:
            try:
                results[name] = answered(goldens[name], await waiting[name])
            except CRASHES as error:
                if (task := asyncio.current_task()) and task.cancelling():  # as by Ctrl-C
                    raise
                results[name] = error

    async def finish_all() -> None:
        room = asyncio.Semaphore(AT_ONCE)
        await asyncio.gather(*(finish(name, room) for name in waiting))

    runner.run(finish_all())
    return {name: results[name] for name in goldens}


def answered(golden: Content, answer: Any) -> Content:
    """The golden with a new answer. It keeps its `retrieval_context` unless the application
    returns one, and never keeps its old tool calls."""
    given = answer if isinstance(answer, dict) else {"actual_output": answer}
    if not isinstance(given.get("actual_output"), str) or given.keys() - set(ANSWER_FIELDS):
        raise TypeError(
            f"The application returned {answer!r:.100}. It must return text, or a dict with "
            f"{', '.join(ANSWER_FIELDS)}, of which the last two are optional."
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
