"""What a file may hold. Each limit is far above real use, and stated in docs/files.md."""

import math
import re
from typing import Any

FILE_BYTES = 1_000_000_000
FILE_SIZE = "1 GB"
ROW_CHARACTERS = 5_000_000
TRACE_CHARACTERS = 200_000_000  # a row of traces may hold images, or thousands of spans
FIELD_CHARACTERS = 1_000_000
NAME_CHARACTERS = 200
COLUMNS = 1_000
SLICES = 950  # names in one file; the other columns of an export need room too
HEADER_ROW = 1_000
SHEET_CELLS = 10_000_000
NESTING = 32

TOO_DEEP = f"is nested more than {NESTING} levels deep"
TOO_LONG = f"is longer than the limit of {ROW_CHARACTERS:,} characters a row"


def fault_in(value: Any, depth: int = 0) -> str | None:
    """Why the value cannot be stored, as the end of a sentence; None if it can."""
    if isinstance(value, str):
        return _fault_in_text(value)
    if isinstance(value, float) and not math.isfinite(value):
        return "holds a number that is not finite"
    if not isinstance(value, (list, dict)):
        return None
    if depth >= NESTING:
        return TOO_DEEP
    for part in [*value, *value.values()] if isinstance(value, dict) else value:
        if fault := fault_in(part, depth + 1):
            return fault
    return None


def _fault_in_text(text: str) -> str | None:
    if len(text) > FIELD_CHARACTERS:
        return f"is longer than the limit of {FIELD_CHARACTERS:,} characters"
    if "\0" in text:
        return "holds a NUL character (\\u0000), which cannot be stored; remove it"
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return (
            f"holds half of a character (the lone surrogate \\u{ord(text[error.start]):x}), "
            "as when text is cut inside an emoji; remove it"
        )
    return None


def mended(value: Any) -> tuple[Any, int]:
    """The value with U+FFFD for each NUL and each half of a character, and how many there were."""
    if isinstance(value, str):
        return re.subn("[\0\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", value)
    if not isinstance(value, list | dict):
        return value, 0
    parts = [mended(part) for part in (value.values() if isinstance(value, dict) else value)]
    texts, count = [part for part, _ in parts], sum(count for _, count in parts)
    return (dict(zip(value, texts, strict=True)) if isinstance(value, dict) else texts), count
