"""Two judges, or two versions of one, on the same open cases."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from typing_extensions import TypedDict

from accounts.models import Member
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from metrics.calibration.calibrations import current_calibration, threshold_of
from metrics.calibration.limits import limits_of
from metrics.calibration.scored_gold import ScoredGoldSet, scored_gold_of
from metrics.calibration.scores import showing
from metrics.calibration.scores.showing import ReportedCase, signed
from metrics.judge.engine.reading import passes
from metrics.judge.judges import changes_between
from metrics.judge.models import Judge
from metrics.report.left_out import not_counted
from metrics.stats.comparison import Candidate, better_of, cost_difference
from metrics.stats.confusion import Confusion, confusion
from metrics.stats.figures import Figure
from metrics.stats.means import paired_difference

NO_CASES = "No case has a visible score from both judges."


class ComparedCase(ReportedCase):
    group: int
    new: float
    old: float
    passes: bool  # under the new judge
    passed: bool  # under the old one
    acceptable: bool | None
    is_right: bool
    was_right: bool


class ComparisonReport(TypedDict):
    new: str
    old: str
    better: str | None
    changes: list[str]
    thresholds: dict[str, float]
    errors: dict[str, Confusion]
    false_pass_cost: float
    cost: Figure
    measured: int
    score: Figure
    pass_rate: Figure
    accuracy: Figure
    now_pass: int
    now_fail: int
    by_threshold: int  # verdicts that differ only because the thresholds do
    left_out: str
    summary: str


def compare(
    new: Judge, old: Judge, threshold: float | None = None
) -> tuple[ComparisonReport, list[ComparedCase]]:
    """The report, with differences as `new` minus `old`, and the cases whose verdict flipped."""
    if new.rubric.slug != old.rubric.slug:
        raise Refused(f"{new} and {old} measure different rubrics, so they cannot be compared.")
    every = list(new.project.batches.all())
    scored_golds = {
        "new": scored_gold_of(new, whole=every),
        "old": scored_gold_of(old, whole=every),
    }
    thresholds = {name: threshold_of(each.judge, threshold) for name, each in scored_golds.items()}
    rows = _rows(scored_golds["new"], scored_golds["old"], thresholds)
    with_gold = [row for row in rows if row["acceptable"] is not None]
    differing = [row for row in rows if row["passes"] != row["passed"]]
    flipped = [
        row
        for row in differing
        if any(passes(row["new"], at) != passes(row["old"], at) for at in thresholds.values())
    ]
    judged, cost = (
        against_gold(scored_golds, thresholds, threshold is not None),
        limits_of(new).false_pass_cost,
    )
    better = better_of(judged["new"], judged["old"], cost)
    report: ComparisonReport = {
        "new": str(new),
        "old": str(old),
        "better": better and str(scored_golds[better].judge),
        "changes": changes_between(old, new),
        "thresholds": thresholds,
        "errors": {name: confusion(each.judged, each.threshold) for name, each in judged.items()},
        "false_pass_cost": cost,
        "cost": cost_difference(judged["new"], judged["old"], cost),
        "measured": len(rows),
        "score": _difference(rows, "new", "old", NO_CASES),
        "pass_rate": _difference(rows, "passes", "passed", NO_CASES),
        "accuracy": _difference(with_gold, "is_right", "was_right", "None of them is labelled."),
        "now_pass": sum(row["passes"] for row in flipped),
        "now_fail": sum(row["passed"] for row in flipped),
        "by_threshold": len(differing) - len(flipped),
        "left_out": not_counted(*scored_golds.values()),
        "summary": "",
    }
    report["summary"] = " ".join(filter(None, [_verdict(report), _movement(report)]))
    flipped.sort(key=lambda row: (row["acceptable"] is None, -abs(row["new"] - row["old"])))
    return report, flipped


def revealed_to(
    viewer: Member | None, new: Judge, old: Judge, rows: list[ComparedCase]
) -> list[ComparedCase]:
    return showing.revealed(viewer, old, showing.revealed(viewer, new, rows))


def against_gold(
    scored_golds: dict[str, ScoredGoldSet],
    thresholds: dict[str, float],
    given: bool,
    *,
    with_aimed: bool = False,
) -> dict[str, Candidate]:
    """Each judge's results on the open cases that have gold and that both were run on.

    Gold is under the new judge's rubric. Aimed cases are left out, as they favour one judge.
    """
    gold_set = scored_golds["new"].gold_set
    cases = [
        case_id
        for case_id in gold_set.gold
        if (with_aimed or case_id not in gold_set.aimed)
        and all(case_id not in each.gold_set.hidden for each in scored_golds.values())
        and all(case_id not in each.left_out for each in scored_golds.values())
        and all(case_id in each.scored or case_id in each.failed for each in scored_golds.values())
    ]
    return {
        name: Candidate(
            gold_set.judged(cases, each.scores),
            thresholds[name],
            # Where thresholds differ, the better judge must not owe its lead to that alone.
            not given and (thresholds["new"] != thresholds["old"] or not _is_by_hand(each.judge)),
        )
        for name, each in scored_golds.items()
    }


def _is_by_hand(judge: Judge) -> bool:
    calibration = current_calibration(judge)
    return calibration is not None and calibration.by_hand


def _rows(
    new: ScoredGoldSet, old: ScoredGoldSet, thresholds: dict[str, float]
) -> list[ComparedCase]:
    gold, rows = new.gold_set.gold, []
    for pk in sorted(new.scores.keys() & old.scores.keys()):
        now, then = new.scores[pk], old.scores[pk]
        passes_now, passed = passes(now, thresholds["new"]), passes(then, thresholds["old"])
        truth = gold[pk].acceptable if pk in gold else None
        rows.append(
            ComparedCase(
                pk=pk,
                group=new.gold_set.group[pk],
                new=now,
                old=then,
                passes=passes_now,
                passed=passed,
                acceptable=truth,
                is_right=passes_now == truth,
                was_right=passed == truth,
            )
        )
    return rows


def _difference(rows: Sequence[Mapping[str, Any]], first: str, second: str, empty: str) -> Figure:
    columns = ([row[name] for row in rows] for name in (first, second, "group"))
    return paired_difference(*columns, empty=empty)


def finding(report: ComparisonReport) -> str:
    """The answer in a line."""
    if report["cost"].value is None:
        return _movement(report)
    counts = report["errors"]["new"]
    cases = counted(counts.bad + counts.good + counts.unscored, "labelled open case")
    verdict = "neither is shown to be better"
    if report["better"]:
        verdict = f"{report['better']} is better by more than chance explains"
    return f"On the {cases} that {report['new']} and {report['old']} were both run on, {verdict}."


def by_threshold_alone(count: int) -> str:
    return f" The different thresholds alone change {counted(count, 'verdict')}." if count else ""


def _verdict(report: ComparisonReport) -> str:
    if report["cost"].value is None:
        return ""
    price = f"A false pass costs {report['false_pass_cost']:g} false fails."
    errors = [_errors_of("new", report), _errors_of("old", report)]
    return " ".join([finding(report), *errors, report["left_out"], price])


def _errors_of(name: Literal["new", "old"], report: ComparisonReport) -> str:
    counts = report["errors"][name]
    unscored = f" It gave no score on {counts.unscored:,}, which count against it."
    return (
        f"At threshold {report['thresholds'][name]:g}, {report[name]} {counts.in_words()}."
        f"{unscored if counts.unscored else ''}"
    )


def _movement(report: ComparisonReport) -> str:
    if not report["measured"]:
        return NO_CASES
    return (
        f"On {counted(report['measured'], 'open case')}, the score moves by "
        f"{signed(report['score'])}: {report['now_pass']:,} now pass that failed, and "
        f"{report['now_fail']:,} now fail that passed."
        f"{by_threshold_alone(report['by_threshold'])}"
    )
