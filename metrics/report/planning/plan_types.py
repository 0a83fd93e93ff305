from typing_extensions import TypedDict

from metrics.stats.proof.budget import Need, Reach
from metrics.stats.thresholds import Limits


class PlannedRound(TypedDict):
    split: str
    cases: int
    labels: int  # expected, second labels included


class LabelPlan(TypedDict):
    rubric: str
    judge: str | None
    limits: Limits
    bad_share: float
    seconds_a_label: float
    pace_measured: bool
    overlap: float
    # Held-out cases, each group counted once: those with labels or in a round, and the rest.
    held_out_labelled: int
    held_out_unlabelled: int
    labels_needed: int | None  # the answer: more labels to verify the judge, or none if none can
    floor: Need  # more labels that a flawless judge would need
    need: Need | None  # the same for this judge, once tune shows how good it is
    labels: int | None  # the budget. Without one, the next three are empty.
    rounds: list[PlannedRound]
    reach: Reach | None
    chance: float | None  # that this judge is verified
    headline: str
    budget: str  # what the budget buys
    findings: list[str]  # the detail


class OpenedPlan(LabelPlan):
    opened: list[int]  # the rounds' numbers
