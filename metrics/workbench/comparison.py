"""Two judges, or two versions of one, on the same open cases."""

from typing import Any

from accounts.models import Member
from accounts.plurals import counted
from accounts.refusals import Refused
from adjudication.gold import gold_for
from metrics.calibration.visibility import hidden_cases
from metrics.judge.engine.reading import passes
from metrics.judge.judges import changes_between
from metrics.judge.models import Judge
from metrics.stats.figures import Figure, plain
from metrics.stats.means import paired_difference
from metrics.workbench import showing
from metrics.workbench.showing import Row, signed

NO_CASES = "No open case has been scored by both."


def compare(
    new: Judge, old: Judge, threshold: float | None = None
) -> tuple[dict[str, Any], list[Row]]:
    """The report, as `new` less `old`, and the cases whose verdict flipped."""
    if new.rubric.slug != old.rubric.slug:
        raise Refused(f"{new} and {old} measure different rubrics, so they cannot be compared.")
    lines = [showing.threshold_for(judge, threshold) for judge in (new, old)]
    rows = _rows(new, old, lines)
    golden = [row for row in rows if row["acceptable"] is not None]
    flipped = [row for row in rows if row["passes"] != row["passed"]]
    report = {
        "new": str(new),
        "old": str(old),
        "changes": changes_between(old, new),
        "thresholds": dict(zip(("new", "old"), lines, strict=True)),
        "measured": len(rows),
        "score": _difference(rows, "new", "old", NO_CASES),
        "pass_rate": _difference(rows, "passes", "passed", NO_CASES),
        "accuracy": _difference(golden, "is_right", "was_right", "None of these cases has gold."),
        "now_pass": sum(row["passes"] for row in flipped),
        "now_fail": sum(row["passed"] for row in flipped),
    }
    report["summary"] = _summary(report)
    return plain(report), sorted(flipped, key=lambda row: -abs(row["new"] - row["old"]))


def revealed_to(viewer: Member | None, new: Judge, old: Judge, rows: list[Row]) -> list[Row]:
    return showing.revealed(viewer, old, showing.revealed(viewer, new, rows))


def _rows(new: Judge, old: Judge, lines: list[float]) -> list[Row]:
    now, then = (showing.open_scores(judge, hidden_cases(judge.rubric)) for judge in (new, old))
    cases, gold, rows = [pk for pk in now if pk in then], gold_for(new.rubric), []
    for pk, group in zip(cases, showing.groups_of(new, cases), strict=True):
        row = {"pk": pk, "group": group, "new": now[pk], "old": then[pk]}
        row |= {"passes": passes(now[pk], lines[0]), "passed": passes(then[pk], lines[1])}
        truth = row["acceptable"] = gold[pk].acceptable if pk in gold else None
        rows.append(row | {"is_right": row["passes"] == truth, "was_right": row["passed"] == truth})
    return rows


def _difference(rows: list[Row], first: str, second: str, empty: str) -> Figure:
    columns = ([row[name] for row in rows] for name in (first, second, "group"))
    return paired_difference(*columns, empty=empty)


def _summary(report: dict[str, Any]) -> str:
    if not report["measured"]:
        return NO_CASES
    accuracy = report["accuracy"]
    finding = ""
    if accuracy.value is not None:
        if showing.leaves_out_zero(accuracy):
            how = "more often" if accuracy.value > 0 else "less often"
            finding = f"{report['new']} agrees with gold {how} than {report['old']}. "
        else:
            finding = "Neither is clearly closer to gold. "
    return (
        f"{finding}On {counted(report['measured'], 'open case')}, the score moves by "
        f"{signed(report['score'])}: {report['now_pass']:,} now pass that failed, and "
        f"{report['now_fail']:,} now fail that passed."
    )
