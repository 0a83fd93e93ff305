"""The process in which a team's function runs: `python -P function_process.py MODULE:NAME PATHS`.

It imports nothing of Goldsmith, so the team's folder may have its own `metrics.py`. It writes a
line of JSON that describes the function, and then one for each line of arguments that it reads.
"""

import asyncio
import dataclasses
import inspect
import json
import os
import pkgutil
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Any

LONGEST_TEXT = 4000
# An error from one of these is a fault of the network, the account or the provider.
CLIENTS = {"openai", "anthropic", "google", "litellm", "httpx", "httpx2", "requests", "urllib"}


def describe(path: str, function: Callable[..., Any]) -> dict[str, Any]:
    modules = [sys.modules[path.partition(":")[0]], inspect.getmodule(inspect.unwrap(function))]
    own = [module for module in modules if module and module.__name__ != "functools"]
    parameters = inspect.signature(function).parameters.values()
    return {
        "files": list(dict.fromkeys(map(inspect.getfile, own))),
        "is_class": inspect.isclass(function),
        "is_async": inspect.iscoroutinefunction(function),
        "parameters": [
            {"name": p.name, "kind": p.kind.name, "required": p.default is p.empty}
            for p in parameters
        ],
    }


def failure(error: BaseException) -> dict[str, Any]:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    is_fault = isinstance(error, ConnectionError | TimeoutError | ImportError) or any(
        kind.__module__.partition(".")[0] in CLIENTS for kind in type(error).__mro__
    )
    where = f"{type(error).__name__} in {frame.name}, line {frame.lineno}"
    return {"error": where, "message": str(error)[:LONGEST_TEXT], "is_fault": is_fault}


def as_data(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    for method in ("model_dump", "item"):  # pydantic's, and NumPy's
        if hasattr(value, method):
            return getattr(value, method)()
    return getattr(value, "value", None) or f"<{type(value).__name__}>"


def main(path: str, import_paths: str) -> None:
    # The function may print or read as it likes, without disturbing these lines.
    calls, results = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:] = [str(Path.cwd()), *json.loads(import_paths)]

    def tell(data: dict[str, Any]) -> None:
        results.write(f"{json.dumps(data, default=as_data)}\n")

    try:
        function = pkgutil.resolve_name(path)
        about = describe(path, function)
    except (Exception, SystemExit) as error:
        tell({"error": f"{type(error).__name__}: {error}"})
        return
    tell(about)
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    waiting: SimpleQueue[dict[str, Any]] = SimpleQueue()

    def listen() -> None:
        for line in calls:
            waiting.put(json.loads(line))
        os._exit(0)  # even during a call: nobody is left to hear its result

    async def finish(number: int, result: Any) -> None:
        try:
            tell({"id": number, "result": await result if inspect.isawaitable(result) else result})
        except (Exception, SystemExit) as error:
            tell({"id": number, **failure(error)})

    async def fail(number: int, error: BaseException) -> None:
        tell({"id": number, **failure(error)})

    threading.Thread(target=listen, daemon=True).start()
    while call := waiting.get():
        try:  # outside any event loop, since a plain function may start its own
            ending = finish(call["id"], function(**call["arguments"]))
        except (Exception, SystemExit) as error:
            ending = fail(call["id"], error)
        asyncio.run_coroutine_threadsafe(ending, loop)


if __name__ == "__main__":
    main(*sys.argv[1:])
