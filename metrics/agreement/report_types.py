"""The shape of the report on agreement between reviewers."""

from typing_extensions import TypedDict

from metrics.stats.figures import Figure
from metrics.stats.raters.agreement import Coefficients, CohenFigures


class VerdictAgreement(TypedDict):
    """Agreement on acceptable or not, whatever the band."""

    percent: Figure
    alpha: Figure
    fleiss_kappa: Figure
    gwet_ac1: Figure
    acceptable: Figure


class BandShare(TypedDict):
    band: str
    labels: int
    share: float


class HumanFigures(Coefficients):
    verdict: VerdictAgreement
    prevalence: list[BandShare]
    finding: str
    paradox: str


class ReviewerLeniency(TypedDict):
    name: str
    labels: int
    leniency: Figure
    verdict_leniency: Figure


class PairOnVerdict(TypedDict):
    percent: Figure
    kappa: Figure


class PairAgreement(CohenFigures):
    reviewers: list[str]
    cases: int
    verdict: PairOnVerdict


class ConfusedBands(TypedDict):
    bands: list[str]
    pairs: int
    crosses_pass_line: bool


class HumanAgreement(HumanFigures):
    reviewers: list[ReviewerLeniency]
    pairs: list[PairAgreement]
    confused_bands: list[ConfusedBands]


class AlphaChange(TypedDict):
    before: Figure
    after: Figure
    change: Figure


class AgreementChange(TypedDict):
    """Agreement under this version of a rubric, against the previous version."""

    previous: str
    same_cases: bool
    alpha_ordinal: AlphaChange
    verdict_alpha: AlphaChange
    finding: str


class HumanReport(TypedDict):
    rubric: str
    cases: int
    disputes_open: int
    humans: HumanAgreement
    version_change: AgreementChange | None
    disclosed: dict[str, int]
    notes: list[str]
