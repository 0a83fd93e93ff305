"""A file to import, with what the user said of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import IO


@dataclass(frozen=True)
class Source:
    file: IO[bytes]  # seekable
    name: str  # gives the format, and is used in refusals
    mapping: Mapping[str, str] = field(default_factory=dict)  # a heading to the column it is
    progress: Callable[[int, float], None] | None = None  # rows so far, and the share of the file
