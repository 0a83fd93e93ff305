"""JSON types for a batch, a watch, and a comparison of two batches."""

from datetime import datetime

from typing_extensions import TypedDict

from metrics.calibration.report_types import CaseWithScore, MisjudgedCase
from metrics.stats.confusion import Confusion
from metrics.stats.figures import Figure, StoredFigure


class EstimateReport(TypedDict):
    judge: str
    batch: str
    cases: int
    threshold: float
    calibrated: bool
    verified: bool
    refuted: bool
    unscored: int
    withheld: dict[str, int]
    raw: Figure
    corrected: Figure
    sample_rounds: list[int]
    sample_errors: Confusion | None
    finding: str
    notes: list[str]


class LowestScoredCases(TypedDict):
    cases: list[CaseWithScore]


class SampleCounts(TypedDict):
    """The finished random sample's cases that have gold and a score."""

    good: int
    bad: int
    false_pass: int
    false_fail: int


class BatchFigures(TypedDict):
    cases: int
    groups: int  # among the cases with a score
    unscored: int
    all_decided: bool  # each case has a score, or the judge's error in its place
    final: bool  # the batch is neither growing nor being scored
    raw: StoredFigure
    corrected: StoredFigure
    false_pass_rate: StoredFigure
    false_fail_rate: StoredFigure
    sample: SampleCounts | None


class BatchRow(BatchFigures):
    batch: str
    at: datetime
    release: int
    judge: str  # that release's
    treatment: str
    round: int | None
    run: int | None
    trouble: str


class WatchAlarm(TypedDict):
    kind: str  # pass-rate, gold, refuted or stopped
    sentence: str
    batches: list[str]  # those that it names


class WatchReport(TypedDict):
    metric: str
    on: bool
    budget: float | None
    sample: int
    reviewers: int | None
    finding: str
    alarms: list[WatchAlarm]
    batches: list[BatchRow]  # the oldest first


class MissedCase(MisjudgedCase):
    regression_golden: bool


class MissedReport(TypedDict):
    count: int
    cases: list[MissedCase]


class ComparedBatch(TypedDict):
    batch: str
    cases: int
    unscored: int
    raw: Figure
    corrected: Figure


class BatchComparison(TypedDict):
    """Each difference is B's rate minus A's."""

    judge: str
    threshold: float
    a: ComparedBatch
    b: ComparedBatch
    raw_difference: Figure
    corrected_difference: Figure
    # The rounds that hide some of the scores. Until they end, the judge's opinion is not given.
    waits_for_rounds: list[int]
    shared_inputs: int
    shared_difference: Figure  # the raw one, on those inputs alone
    got_worse: int
    got_better: int
    finding: str
    notes: list[str]


class ShownAnswer(TypedDict):
    id: int
    case: str
    answer: str
    score: float
    judge_reason: str


class ChangedInput(TypedDict):
    input: str
    a: ShownAnswer
    b: ShownAnswer


class ChangedInputs(TypedDict):
    worse: list[ChangedInput]
    better: list[ChangedInput]
