"""Whether longer answers score higher among those that people put in the same band."""

from collections import defaultdict

import numpy as np
from scipy.stats import rankdata
from typing_extensions import TypedDict

from adjudication.gold import gold_for
from metrics.calibration.examples import example_groups
from metrics.calibration.scores.showing import leaves_out_zero, signed
from metrics.calibration.scores.visibility import hidden_cases
from metrics.judge.engine.vetoes import answer_of
from metrics.judge.models import Judge
from metrics.runs.scores import scores_of
from metrics.stats.correlation import correlation, pearson
from metrics.stats.figures import Figure, undefined
from metrics.stats.groups import numbered

# A case's rank in its band by score, its rank by length, and its group.
Ranked = tuple[float, float, str]
LEAST_CASES = 3


class BandCorrelation(TypedDict):
    band: str
    spearman: Figure


class LengthReport(TypedDict):
    within_bands: Figure
    bands: list[BandCorrelation]
    summary: str


def length_report(judge: Judge) -> LengthReport:
    ranked = {band: _ranked(cases) for band, cases in sorted(_by_band(judge).items())}
    overall = _correlation([case for cases in ranked.values() for case in cases])
    names = [band.name for band in judge.rubric.spec.bands]
    bands: list[BandCorrelation] = [
        {"band": names[band], "spearman": _correlation(each)} for band, each in ranked.items()
    ]
    return {"within_bands": overall, "bands": bands, "summary": _summary(overall)}


def _by_band(judge: Judge) -> dict[int, list[tuple[float, int, str]]]:
    hidden, scores = hidden_cases(judge.rubric), scores_of(judge)
    left_out, by_band = example_groups(judge), defaultdict(list)
    gold = {pk: each for pk, each in gold_for(judge.rubric).items() if pk not in left_out}
    cases = judge.project.cases.filter(erased_at=None, removed_at=None).order_by("id")
    for pk, content, group in cases.values_list("id", "content", "group").iterator():
        band = gold[pk].band if pk in gold else None
        if band is not None and pk in scores.scored and not (pk in hidden or pk in scores.vetoed):
            by_band[band].append((scores.scored[pk], len(answer_of(content)), group))
    return by_band


def _ranked(cases: list[tuple[float, int, str]]) -> list[Ranked]:
    """Ranks, centred and scaled so that pooling the bands adds no correlation of its own."""
    scores, lengths, groups = zip(*cases, strict=True)
    ranks = [(rankdata(values) - 0.5) / len(cases) - 0.5 for values in (scores, lengths)]
    return list(zip(*ranks, groups, strict=True)) if len(cases) >= LEAST_CASES else []


def _correlation(cases: list[Ranked]) -> Figure:
    if not cases:
        return undefined(f"Fewer than {LEAST_CASES} open cases with a score were rated alike.")
    scores, lengths, groups = (np.array(column) for column in zip(*cases, strict=True))
    if not (scores.any() and lengths.any()):
        return undefined("Within a band, the scores or the lengths are all the same.")
    return correlation(pearson, scores, lengths, numbered(groups))


def _summary(overall: Figure) -> str:
    if overall.value is None:
        return overall.why
    trend = "length has no clear bearing on the score"
    if leaves_out_zero(overall):
        trend = f"longer ones score {'higher' if overall.value > 0 else 'lower'}"
    return f"Among answers that people rated alike, {trend}: rank correlation {signed(overall)}."
