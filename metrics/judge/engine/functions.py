"""Calls a team's function in a process of its own, and reads what it returns."""

import asyncio
import contextlib
import itertools
import json
import sys
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .decision import JudgeDecision
from .definition import JudgeDefinition, Plugin
from .failures import ErrorCause, Unscored
from .hashing import digest
from .prompts import value_of
from .verdicts import score_of

SECONDS_TO_LOAD = 300
LONGEST_LINE = 2**26
VERDICT_KEYS, REASON_KEYS = ("score", "verdict", "label", "passed"), ("reason", "explanation")


def command_for(path: str) -> list[str]:
    script = Path(__file__).with_name("function_process.py")
    paths = json.dumps([str(Path(each).resolve()) for each in sys.path])
    return [sys.executable, "-P", "-B", str(script), path, paths]


def source_digest(files: Iterable[str]) -> str:
    """The same wherever the files are, and whichever line endings they were checked out with."""
    return digest([Path(file).read_text(encoding="utf-8", errors="replace") for file in files])


class FunctionCaller:
    """Calls a plain function for one case at a time, and an async one for several."""

    def __init__(self, folder: str, timeout: float) -> None:
        self.folder, self.timeout = folder or None, timeout
        self._process: asyncio.subprocess.Process | None = None
        self._listener: asyncio.Task[None] | None = None
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._numbers, self._is_async = itertools.count(), False
        self._turn = asyncio.Lock()
        self._unusable: Unscored | None = None

    async def decide(
        self, definition: JudgeDefinition, content: Mapping[str, Any]
    ) -> JudgeDecision:
        assert definition.plugin
        assert definition.arguments
        given = {name: value_of(field, content) for name, field in definition.arguments.items()}
        async with self._turn:
            if not self._listener or self._listener.done():
                await self._start(definition.plugin)
            if not self._is_async:
                return await self._call(definition, given)
        return await self._call(definition, given)

    async def close(self) -> None:
        if self._process:
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()
            await self._process.wait()
        if self._listener:
            self._listener.cancel()
        self._process = self._listener = None

    async def _start(self, plugin: Plugin) -> None:
        if self._unusable:
            raise self._unusable
        await self.close()
        pipe = asyncio.subprocess.PIPE
        try:
            self._process = await asyncio.create_subprocess_exec(
                *command_for(plugin.path),
                stdin=pipe,
                stdout=pipe,
                cwd=self.folder,
                limit=LONGEST_LINE,
            )
            assert self._process.stdout
            async with asyncio.timeout(SECONDS_TO_LOAD):
                about = json.loads(await self._process.stdout.readline())
        except (OSError, ValueError) as error:
            about = {"error": f"{type(error).__name__}: {error}"}
        if "error" in about:
            problem = f"cannot be loaded from {self.folder or Path.cwd()}: {about['error']}"
        elif source_digest(about["files"]) != plugin.digest:
            problem = "has changed since it was registered"
        else:
            assert self._process
            assert self._process.stdout
            self._is_async = about["is_async"]
            self._listener = asyncio.create_task(self._listen(self._process.stdout))
            return
        self._unusable = Unscored(ErrorCause.BAD_DEFINITION, f"{plugin.path} {problem}")
        raise self._unusable

    async def _listen(self, lines: asyncio.StreamReader) -> None:
        async for line in lines:
            outcome = json.loads(line)
            if (future := self._waiting.get(outcome["id"])) and not future.done():
                future.set_result(outcome)
        for future in self._waiting.values():
            if not future.done():
                future.set_result({"error": "the function's process ended", "is_fault": True})

    async def _call(self, definition: JudgeDefinition, given: dict[str, Any]) -> JudgeDecision:
        assert self._process
        assert self._process.stdin
        number, start = next(self._numbers), time.monotonic()
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self._process.stdin.write(f"{json.dumps({'id': number, 'arguments': given})}\n".encode())
        try:
            outcome = await asyncio.wait_for(self._waiting[number], self.timeout)
        except TimeoutError:
            if not self._is_async:
                await self.close()  # or every later case would wait behind this one
            raise Unscored(ErrorCause.TIMEOUT, f"no result in {self.timeout:g} s") from None
        finally:
            del self._waiting[number]
        if outcome.get("is_fault"):  # its detail is shown for sealed cases too, so not the message
            raise Unscored(ErrorCause.CONNECTION_LOST, outcome["error"])
        if "error" in outcome:
            raise Unscored(ErrorCause.METRIC_ERROR, f"{outcome['error']}: {outcome['message']}")
        score, reason = read_result(outcome["result"], definition)
        return JudgeDecision(score, score, reason, calls=1, seconds=time.monotonic() - start)


def read_result(result: Any, definition: JudgeDefinition) -> tuple[float, str]:
    verdict, reason = result, None
    if isinstance(result, list) and len(result) == 2 and isinstance(result[1], str | None):
        verdict, reason = result
    elif isinstance(result, dict):
        verdict = next((result[key] for key in VERDICT_KEYS if result.get(key) is not None), None)
        reason = next((result[key] for key in REASON_KEYS if result.get(key)), None)
    if isinstance(verdict, bool):
        return float(verdict), str(reason or "")
    returned = f"it returned {json.dumps(result, ensure_ascii=False)}"
    score = score_of(verdict, definition.choices, definition.scale or (0, 1), returned)
    return score, str(reason or "")
