"""Keeps users' text from being read by DeepEval as the name of a file."""

from typing import Any

MARKER = "[DEEPEVAL:"
# A word joiner has no width, so the text reads the same to a person and to a model.
BROKEN_MARKER = "[\u2060DEEPEVAL:"


def inert(value: Any) -> Any:
    """A copy of any JSON value in which no text, keys included, is a DeepEval file marker.

    DeepEval replaces `[DEEPEVAL:IMAGE:/some/path]` with that file, read from this machine.
    """
    if isinstance(value, str):
        return value.replace(MARKER, BROKEN_MARKER)
    if isinstance(value, list):
        return [inert(item) for item in value]
    if isinstance(value, dict):
        return {inert(key): inert(item) for key, item in value.items()}
    return value
