"""JSON types for golden datasets, metrics and releases."""

from datetime import date, datetime
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from metrics.calibration.report_types import CheckSummary, CheckTotals, StoredConfusion
from metrics.stats.figures import StoredFigure


class DatasetSummary(TypedDict):
    rubric: str
    version: int
    name: str
    goldens: int
    unanimous: int
    ruling: int
    majority: int
    single: int
    left_out: str


class Accepted(TypedDict):
    by: str
    on: str
    cases: Literal["held-out", "tune"]
    measured: str
    false_pass_bound: float
    false_fail_bound: float


class ContractCalibration(TypedDict):
    date: str
    confirmed_on: str
    verified: bool
    provisional: NotRequired[Accepted]
    refuted: NotRequired[Literal[True]]
    verdict: str
    limits: dict[str, float]
    limits_raised_from: NotRequired[dict[str, float] | None]
    check: CheckSummary | None
    tune: StoredConfusion
    held_out: CheckTotals | None


class Contract(TypedDict):
    """The content of a release's contract.yaml."""

    metric_id: str
    metric_version: int
    deepeval_api: str
    judge_policy: Any  # the model's settings, or a list of them for a panel
    judge_hash: str
    steps_hash: str
    rubric_id: str
    rubric_version: int
    threshold: float
    dataset_version: int
    application_version: str
    owner: str
    baseline_pass_rate: float | None
    on_judge_error: Literal["closed", "open"]
    max_age_days: int
    must_pass: list[str]
    merge_gate: list[str]
    merge_size: NotRequired[int | None]
    calibration: ContractCalibration
    reason: str
    forecast: NotRequired[list[str]]
    cautions: NotRequired[list[str]]


class ReleaseSummary(TypedDict):
    metric: str
    version: int
    judge: str
    judge_version: int
    threshold: float
    verified: bool
    provisional: bool  # it was released so; `revoked` says if later gold has refuted that
    revoked: bool
    verdict: str
    baseline_pass_rate: float | None
    forecast: list[str]  # what its test would catch and cost; empty in an early release
    cautions: list[str]  # what its test needs of CI, and which goldens it cannot guard
    good_until: date
    expired: bool
    withdrawn: bool
    reason: str
    created_at: datetime


class JointSummary(TypedDict):
    version: int
    verified: bool  # every judge is
    provisional: bool  # every judge that is not verified was accepted
    revoked: bool
    verdict: str
    judges: list[ReleaseSummary]
    forecast: list[str]
    cautions: list[str]
    good_until: date
    expired: bool
    withdrawn: bool
    created_at: datetime


# Written as calls, because "from" is a keyword.
GoldChange = TypedDict("GoldChange", {"case": str, "from": str, "to": str})
ThresholdChange = TypedDict("ThresholdChange", {"from": float, "to": float})
ReleaseDiff = TypedDict(
    "ReleaseDiff",
    {
        "from": int,
        "to": int,
        "cases_added": list[str],
        "cases_removed": list[str],
        "gold_changed": list[GoldChange],
        "judge_changed": list[str],
        "threshold_changed": ThresholdChange | None,
        "terms_changed": list[str],
        "summary": str,
    },
)


class ReleaseDetail(ReleaseSummary):
    contract: Contract
    stale: list[str]
    diff: NotRequired[ReleaseDiff]


class StageMove(TypedDict):
    stage: str
    every_days: int
    reason: str
    by: str
    at: datetime


class RecheckSummary(TypedDict):
    release: int
    state: str
    finding: str
    at: datetime
    false_pass_rate: NotRequired[StoredFigure]
    false_fail_rate: NotRequired[StoredFigure]


class MetricSummary(TypedDict):
    metric: str
    stage: str
    release: ReleaseSummary | None
    drifted: bool


class MetricHistory(TypedDict):
    metric: str
    stage: str
    stale: list[str]
    releases: list[ReleaseSummary]
    moves: list[StageMove]
    rechecks: list[RecheckSummary]
