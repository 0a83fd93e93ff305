"""Log lines that hold no case text, key or secret link.

An exception's message can quote any of them, and so can a path. So a line has the exception's type
and stack, and the route's pattern.
"""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

# These speak of a connection, never of data.
QUOTABLE = ("OperationalError", "InterfaceError", "ConnectionError", "ConnectionRefusedError")
EXTRAS = ("method", "route", "status", "ms")


def route_of(request: Any) -> str:
    match = getattr(request, "resolver_match", None)
    return f"/{match.route}" if match else "unmatched"


def _named(error: BaseException) -> str:
    name = type(error).__name__
    return f"{name}: {str(error).partition(chr(10))[0]}" if name in QUOTABLE else name


def _message(record: logging.LogRecord) -> str:
    if hasattr(record, "request"):
        return f"A request to {route_of(record.request)} failed"
    if record.name == "celery.app.trace":
        return f"The task {getattr(record, 'data', {}).get('name')} failed"
    if record.exc_info or not isinstance(record.args, tuple):
        return str(record.msg).partition("\n")[0]  # unfilled: it is filled from the exception
    arguments = tuple(_named(a) if isinstance(a, BaseException) else a for a in record.args)
    return (str(record.msg) % arguments if arguments else str(record.msg)).partition("\n")[0]


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields = {
        "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _message(record),
    } | {name: getattr(record, name) for name in EXTRAS if hasattr(record, name)}
    if record.exc_info and (error := record.exc_info[1]):
        frames = traceback.extract_tb(error.__traceback__)
        stack = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
        return fields | {"error": _named(error), "stack": stack}
    return fields


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record))


class PlainLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        details = [*fields.get("stack", []), *filter(None, [fields.get("error")])]
        return "\n  ".join([fields["message"], *details])
