"""The shapes of the reports on a judge: agreement, errors, calibration, check and estimate."""

from datetime import datetime
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from adjudication.feedback import GoldBand
from adjudication.gold import HowSettled
from labeling.cases.content import Content
from metrics.agreement.report_types import HumanReport
from metrics.stats.confusion import Confusion
from metrics.stats.figures import Figure, StoredFigure
from metrics.stats.raters.substitution import AltTest, LeaveOneOut
from metrics.stats.slices import SliceRate
from metrics.stats.thresholds import Limits

Strength = Literal["unknown", "weak", "unproven", "promising"]
State = Literal["verified", "refuted", "stale", "unchecked", "over-limits", "gold-unsettled"]


class ConfusionCounts(TypedDict):
    true_pass: int
    false_pass: int
    true_fail: int
    false_fail: int


class ThresholdRow(ConfusionCounts):
    threshold: float
    false_pass_rate: Figure
    false_fail_rate: Figure


class JudgeAgainstGold(TypedDict):
    auc: Figure
    strength: Strength
    assessment: str
    threshold: float
    finding: str
    flattery: str  # a warning, where plain agreement hides the false passes
    confusion: Confusion
    thresholds: list[ThresholdRow]


class Correlations(TypedDict):
    spearman: Figure
    kendall: Figure
    pearson: Figure
    spearman_by_group: Figure
    kendall_by_group: Figure


class JudgeAsReviewer(TypedDict):
    bands: LeaveOneOut
    verdict: LeaveOneOut
    finding: str


class BandConfusion(TypedDict):
    bands: list[str]
    counts: list[list[int]]
    without_band: int


class JudgeAgreement(Correlations, JudgeAgainstGold):
    id: str
    cases: int
    unscored: int
    withheld: dict[str, int]
    alt_test: AltTest | None
    alt_test_finding: str
    leave_one_out: JudgeAsReviewer
    band_confusion: BandConfusion


class AgreementReport(HumanReport):
    judge: JudgeAgreement | None


class CaseWithScore(TypedDict):
    id: int
    case: str
    content: Content
    score: float
    judge_reason: str


class CaseGold(GoldBand):
    settled: HowSettled
    reason: str


class BandAndNote(TypedDict):
    band: str
    note: str


class MisjudgedCase(CaseWithScore):
    kind: Literal["false_pass", "false_fail"]
    gold: CaseGold
    labels: list[BandAndNote]


class SliceRow(TypedDict):
    slice: str
    value: str
    cases: int
    false_pass: SliceRate
    false_fail: SliceRate


class SliceReport(TypedDict):
    threshold: float
    finding: str
    rows: list[SliceRow]
    skipped: list[str]


class StoredErrorRates(TypedDict):
    false_pass_rate: StoredFigure
    false_fail_rate: StoredFigure


class StoredConfusion(ConfusionCounts, StoredErrorRates):
    """The confusion matrix that was saved with a calibration."""

    unscored: int
    percent: StoredFigure
    kappa: StoredFigure


class CheckTotals(StoredConfusion):
    excluded: int
    false_pass_bound: float
    false_fail_bound: float
    # The rates that helped to choose the threshold, of which only the limit is proven.
    bound_is_the_limit: NotRequired[list[Literal["false_pass", "false_fail"]]]
    # A check from before these were recorded has neither.
    bad_share: NotRequired[StoredFigure]  # of all answers
    bad_among_passed_bound: NotRequired[float]


class CheckSummary(TypedDict):
    number: int
    level: float
    judge: str
    threshold: float
    at: str
    chose_threshold: NotRequired[Literal[True]]
    batches: NotRequired[list[str]]  # the contract of an old release has none
    false_pass_bound: float
    false_fail_bound: float


class RateOutlook(TypedDict):
    """What the next check could show about one of the two error rates."""

    groups: int
    lost: float  # groups that count as errors whatever the judge says, such as excluded cases
    reachable_bound: float
    chance: float
    more_needed: int | None
    cases_to_label: int | None
    missing: str


class CheckOutlook(TypedDict):
    next_check: int
    level: float
    obstacle: str
    chance_to_pass: float | None
    false_pass: RateOutlook
    false_fail: RateOutlook
    forecast: str
    missing: list[str]


class CalibrationReport(TypedDict):
    judge: str
    rubric: str
    calibrated_at: str
    threshold: float
    by_hand: bool
    threshold_from: Literal["hand", "check", "tune", "rubric"]
    limits: Limits
    state: State
    verified: bool
    why: str
    verdict: str
    headline: str  # the verdict's first sentence
    passed_answers: str  # how many of those that the judge passes are bad, if a check has said
    stale: list[str]
    superseded: str
    limits_raised_from: Limits | None
    tune: StoredConfusion
    held_out: CheckTotals | None
    check: CheckSummary | None
    repeated_splits: StoredErrorRates | None
    outlook: CheckOutlook | None
    disclosed: dict[str, int]
    notes: list[str]


class RecordedCalibration(TypedDict):
    threshold: float
    at: datetime
    met_limits: bool | None  # null without a check
    finding: str


class JudgeCalibration(TypedDict):
    id: str
    judge: str
    rubric: str
    calibration: RecordedCalibration | None
