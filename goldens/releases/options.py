"""What a lead decides about a release."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

MOST_NAMED = 1000


class ReleaseOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    application_version: str = Field(default="", max_length=200)
    # A fixed pass rate to require, instead of one that the test measures.
    baseline: float | None = Field(default=None, gt=0, lt=1)
    max_age_days: int = Field(default=90, ge=0, le=3650)
    on_judge_error: Literal["closed", "open"] = "closed"
    must_pass: list[str] = Field(default=[], max_length=MOST_NAMED)
    merge_gate: list[str] = Field(default=[], max_length=MOST_NAMED)
    # Inputs are added to `merge_gate` at random until it has this many.
    merge_size: int | None = Field(default=None, ge=1, le=1_000_000)
