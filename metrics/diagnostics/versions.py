"""Every version of a judge on the labelled `tune` cases, each beside the one before."""

import numpy as np
from typing_extensions import TypedDict

from goldsmith_core.plurals import counted
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.limits import limits_of
from metrics.calibration.scored_gold import ScoredGoldSet, scored_golds_of
from metrics.diagnostics.comparison import against_gold, by_threshold_alone
from metrics.diagnostics.spending import dollars_per_1000
from metrics.judge.judges import changes_between
from metrics.judge.models import Judge
from metrics.report.left_out import not_counted
from metrics.stats.comparison import Candidate, better_of, cost_per_case
from metrics.stats.confusion import Confusion, confusion, mistakes
from metrics.stats.figures import Figure

MOST_VERSIONS = 30


class VersionStep(TypedDict):
    """A version against the last earlier one with scores, on the cases that both were run on."""

    against: str
    cases: int
    fixed: int
    broke: int
    by_threshold: int  # verdicts that differ only because the thresholds do
    better: str | None


class VersionRow(TypedDict):
    version: str
    number: int
    changes: list[str]  # since the version before
    to_score: int  # labelled tune cases that it has not been run on
    left_out: str
    threshold: float | None
    errors: Confusion | None  # like the cost, without cases that were picked by a score
    error_cost: Figure | None  # per case, where a false fail costs 1
    dollars_per_1000: float | None
    step: VersionStep | None


class VersionsReport(TypedDict):
    false_pass_cost: float
    versions: list[VersionRow]  # the newest first
    summary: str


def versions_report(judge: Judge) -> VersionsReport:
    """Totals only, so reading it records no exposure."""
    newest = judge.project.judges.filter(slug=judge.slug).select_related("rubric", "policy")
    versions, price = (
        list(newest.order_by("-version")[:MOST_VERSIONS]),
        limits_of(judge).false_pass_cost,
    )
    rows: list[VersionRow] = []
    previous: Judge | None = None
    last_scored: tuple[ScoredGoldSet, float] | None = None
    for each in scored_golds_of(versions[::-1]):
        tune = each.gold_set.tune
        asked = [pk for pk in tune if pk in each.scored or pk in each.failed]
        row: VersionRow = {
            "version": str(each.judge),
            "number": each.judge.version,
            "changes": changes_between(previous, each.judge) if previous else [],
            "to_score": len(tune) - len(asked),
            "left_out": not_counted(each),
            "threshold": None,
            "errors": None,
            "error_cost": None,
            "dollars_per_1000": None,
            "step": None,
        }
        if unaimed := [pk for pk in asked if pk not in each.gold_set.aimed]:
            row["threshold"] = threshold = threshold_of(each.judge)
            result = Candidate(each.gold_set.judged(unaimed, each.scores), threshold)
            row["errors"] = confusion(result.judged, threshold)
            row["error_cost"] = cost_per_case(result, price)
            row["dollars_per_1000"] = dollars_per_1000(each.judge, set(asked))
            if last_scored and last_scored[0].judge.rubric.slug == each.judge.rubric.slug:
                row["step"] = _step((each, threshold), last_scored, price)
            last_scored = each, threshold
        rows.insert(0, row)
        previous = each.judge
    return {"false_pass_cost": price, "versions": rows, "summary": _summary(rows[0])}


def _step(
    new: tuple[ScoredGoldSet, float], old: tuple[ScoredGoldSet, float], price: float
) -> VersionStep | None:
    both = {"new": new[0], "old": old[0]}
    thresholds = {"new": new[1], "old": old[1]}
    every = against_gold(both, thresholds, given=False, with_aimed=True)
    judged = against_gold(both, thresholds, given=False)
    now, then = every["new"].mistakes, every["old"].mistakes
    if not len(now):
        return None
    rescored = np.any(
        [
            mistakes(every["new"].judged, at) != mistakes(every["old"].judged, at)
            for at in thresholds.values()
        ],
        axis=0,
    )
    better = better_of(judged["new"], judged["old"], price)
    return {
        "against": str(old[0].judge),
        "cases": len(now),
        "fixed": int((then & ~now & rescored).sum()),
        "broke": int((now & ~then & rescored).sum()),
        "by_threshold": int(((now != then) & ~rescored).sum()),
        "better": better and str(both[better].judge),
    }


def _summary(latest: VersionRow) -> str:
    name, counts, step = latest["version"], latest["errors"], latest["step"]
    if counts is None:
        return f"{name} has scored no labelled tune case."
    cases = counted(counts.bad + counts.good, "labelled tune case")
    errors = (
        f"On {cases}, at threshold {latest['threshold']:g}, {name} {counts.in_words()}. "
        f"{latest['left_out']}"
    )
    if step is None:
        return errors
    if latest["to_score"]:
        return f"{errors} Run it on the rest to see how it compares with {step['against']}."
    verdict = "These cases do not show that either is better."
    if step["better"]:
        verdict = f"On these cases {step['better']} is better by more than chance explains."
    return (
        f"{errors} On the {counted(step['cases'], 'case')} that {step['against']} was run on too, "
        f"it fixed {step['fixed']:,} and broke {step['broke']:,}."
        f"{by_threshold_alone(step['by_threshold'])} {verdict}"
    )
