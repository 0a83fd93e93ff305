"""A file to import: what the user said of it, and what reading it found."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import IO


@dataclass(frozen=True)
class Source:
    file: IO[bytes]  # seekable
    name: str  # gives the format, and is used in refusals
    mapping: Mapping[str, str] = field(default_factory=dict)  # a heading to what it holds
    progress: Callable[[int, float], None] | None = None  # rows so far, and the share of the file

    # Filled in while it is read.
    columns: dict[str, str] = field(default_factory=dict, init=False)  # a heading to its name
    notes: Counter[str] = field(default_factory=Counter, init=False)  # "… {count} …", how often

    def notices(self) -> list[str]:
        return [note.replace("{count}", f"{count:,}") for note, count in self.notes.items()]
