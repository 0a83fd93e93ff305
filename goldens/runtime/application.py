"""Asking the team's application for new answers to the goldens' inputs."""

import asyncio
import copy
import inspect
import json
import pkgutil
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from goldens.runtime.timeout import USUAL_SECONDS, TimedOut, time_limit
from metrics.judge.engine.hashing import digest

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


def input_key(golden: Content) -> str:
    return digest(json.dumps(question_of(golden)))


def slices_of(golden: Content) -> dict[str, Any]:
    """The case's own metadata, without people's verdict."""
    slices = {k: v for k, v in golden.get("additional_metadata", {}).items() if k != "gold"}
    return slices | dict(golden.get("custom_column_key_values", {}))


class Application:
    """Keeps every reply of a run, so that all judges get the same answers.

    It asks in one event loop, because an async client belongs to the loop in which it was first
    used. A plain function is called outside that loop, since it may start its own.
    """

    def __init__(self, function: Callable[..., Any], seconds: float = USUAL_SECONDS) -> None:
        self.function, self.seconds, self.takes_slices = function, seconds, False
        with suppress(ValueError):  # a built-in may have no signature
            self.takes_slices = "slices" in inspect.signature(function).parameters
        self.replies: dict[str, list[Any]] = defaultdict(list)  # by input; an error is one too
        self.runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)

    @classmethod
    def named(cls, name: str, seconds: float) -> "Application":
        with time_limit(seconds, lambda: f"importing {name}"):
            return cls(pkgutil.resolve_name(name), seconds)

    def close(self) -> None:
        with suppress(TimedOut), time_limit(self.seconds, str):  # it waits for threads
            self.runner.close()

    def answers(
        self, goldens: Mapping[str, Content], had: Mapping[str, int]
    ) -> dict[str, Content | BaseException]:
        """Each golden with the answer after those that the asker has `had`, or with an error."""
        replies = {name: self.replies[input_key(golden)] for name, golden in goldens.items()}
        new = {name: golden for name, golden in goldens.items() if len(replies[name]) <= had[name]}
        for name, reply in self._ask(new).items():
            replies[name].append(reply)
        return {name: _attempt(goldens[name], replies[name][had[name]]) for name in goldens}

    def _ask(self, goldens: Mapping[str, Content]) -> dict[str, Any]:
        results: dict[str, Any] = {}
        waiting: dict[str, Awaitable[Any]] = {}
        begun: list[str] = []

        def doing() -> str:
            return f"answering {next((name for name in begun if name not in results), '')!r}"

        async def finish(name: str, room: asyncio.Semaphore) -> None:
            async with room:
                begun.append(name)
                restart()
                try:
                    results[name] = _kept(await waiting[name])
                except CRASHES as error:
                    if (task := asyncio.current_task()) and task.cancelling():  # as by Ctrl-C
                        raise
                    results[name] = error

        async def finish_all() -> None:
            room = asyncio.Semaphore(AT_ONCE)
            await asyncio.gather(*(finish(name, room) for name in waiting))

        with time_limit(self.seconds, doing) as restart:
            for name, golden in goldens.items():
                begun[:] = [name]
                restart()
                more = {"slices": slices_of(golden)} if self.takes_slices else {}
                try:
                    reply = self.function(copy.deepcopy(question_of(golden)), **more)
                except CRASHES as error:
                    reply = error
                if inspect.isawaitable(reply):
                    waiting[name] = reply
                else:
                    results[name] = _kept(reply)
            begun.clear()
            self.runner.run(finish_all())
        return results


def _kept(reply: Any) -> Any:
    """A copy, since an application may fill the same dict or list for its next reply."""
    return {k: copy.copy(v) for k, v in reply.items()} if isinstance(reply, dict) else reply


def _attempt(golden: Content, reply: Any) -> Content | BaseException:
    try:
        return reply if isinstance(reply, BaseException) else answered(golden, reply)
    except CRASHES as error:
        return error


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
