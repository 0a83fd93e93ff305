"""The positions, in percent, of the marks in a report's pictures. The templates draw them."""

import math

from metrics.report.result import JudgeResult
from metrics.stats import phrases
from metrics.stats.confusion import mistakes

MOST_DOTS = 600
LEFT, WIDTH, SPREAD = 2.0, 92.0, 0.04  # the axis, and how far equal scores may spread to the right
GOLDEN, PLASTIC = 0.618034, 0.754878  # their multiples fill a rectangle evenly


def picture(result: JudgeResult) -> dict[str, object]:
    """What the picture's templates need, on a page and in a file."""
    return {
        "dots": None if result.gives_verdicts else dots(result),
        "bars": ranges(result),
        "ranges": result.ranges,
        "flattery": result.flattery,
    }


def dots(result: JudgeResult) -> dict[str, object]:
    """A dot for each counted answer, bad and good apart. None lies across the threshold."""
    judged = result.scored_gold.unaimed.scored()
    every, wrong = (
        math.ceil(len(judged.scores) / MOST_DOTS) or 1,
        mistakes(judged, result.threshold),
    )
    rows: dict[bool, list[dict[str, object]]] = {False: [], True: []}
    for place, at in enumerate(judged.scores.argsort(kind="stable")[::every]):
        score, row = float(judged.scores[at]), rows[bool(judged.acceptable[at])]
        room = min(SPREAD, result.threshold - score) if score < result.threshold else SPREAD
        x = _on_axis(score + room * (0.2 + 0.6 * (place * PLASTIC % 1)))
        row.append({"x": x, "y": f"{12 + 76 * (len(row) * GOLDEN % 1):.1f}", "wrong": wrong[at]})
    return {
        "rows": [("Bad answers", rows[False]), ("Good answers", rows[True])],
        "every": every,
        "threshold": _on_axis(result.threshold),
        "ticks": [(_on_axis(tick / 5), f"{tick / 5:g}") for tick in range(6)],
    }


def ranges(result: JudgeResult) -> list[dict[str, object]]:
    """Each error rate's interval, beside its limit."""
    counts = result.counts
    sides = [
        ("Bad answers passed", counts.false_pass, counts.bad, counts.false_pass_rate),
        ("Good answers failed", counts.false_fail, counts.good, counts.false_fail_rate),
    ]
    return [
        {
            "name": name,
            "counts": f"{errors:,} of {total:,}",
            "range": phrases.interval(rate, share=True),
            "low": f"{100 * rate.low:.1f}",
            "width": f"{100 * (rate.high - rate.low):.1f}",
            "limit": f"{100 * limit:g}",
            "is_under": rate.high < limit,
            "is_over": rate.low > limit,
        }
        for (name, errors, total, rate), limit in zip(sides, result.limits.rates, strict=True)
        if rate.value is not None
    ]


def _on_axis(score: float) -> str:
    return f"{LEFT + WIDTH * score:.2f}"
