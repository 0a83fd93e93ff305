"""The lines that differ between two texts, for `diff.html` and the API."""

import difflib

from typing_extensions import TypedDict

KINDS = {"+": "added", "-": "removed", " ": "same"}


class DiffLine(TypedDict):
    kind: str  # added, removed or same
    text: str


def line_diff(old: str, new: str) -> list[DiffLine]:
    """The changed lines, with two lines of context."""
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=2))
    return [{"kind": KINDS[line[0]], "text": line[1:]} for line in lines[2:] if line[0] in KINDS]
