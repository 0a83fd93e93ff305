"""What the user says about where a table goes in a project."""

from dataclasses import dataclass
from typing import Literal

# How it came to this project: the user chose it, Goldsmith found an earlier table like it there,
# or it was uploaded there as a newer version.
Origin = Literal["chosen", "found", "newer"]


@dataclass(kw_only=True)
class Placement:
    rubric: str = ""
    batch: str = ""
    origin: Origin = "chosen"
    replace: bool | None = None  # whether it replaces an earlier table; None until they have said
    hold_out: bool = False  # they make `holding_out.STATEMENT`
