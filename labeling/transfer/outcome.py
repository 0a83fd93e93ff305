"""What an import reports, and what an export hands to the writer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Imported:
    added: int = 0
    unchanged: int = 0
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Export:
    columns: Sequence[str]  # for a table; JSON gets each row as it is
    rows: Iterable[dict[str, Any]]
    withheld: str = ""  # a sentence on what was left out, and why
