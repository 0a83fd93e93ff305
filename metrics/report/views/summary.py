"""What every page and file says first about a judge."""

from typing import Any

from metrics.report.calibration_report import superseded_in_words
from metrics.report.result import STATE_NAMES, JudgeResult
from metrics.stats.figures import plain


def summary_of(result: JudgeResult) -> dict[str, Any]:
    return {
        "name": result.judge.slug,
        "reference": str(result.judge),
        "criterion": result.judge.rubric.spec.name,
        "state": result.state,
        "state_name": STATE_NAMES[result.state],
        "headline": result.headline,
        "finding": result.finding,
        "threshold": result.threshold,
        "gives_verdicts": result.gives_verdicts,
        "counts": plain(result.counts) | {"bad": result.counts.bad, "good": result.counts.good},
        "not_counted": result.not_counted,
        "left_out": sum(result.left_out.values()),
    }


def scope_of(result: JudgeResult) -> str:
    """What its held-out check speaks of, or why its last one no longer applies."""
    if result.verdict:
        return result.verdict.sentence.removeprefix(result.headline)
    return superseded_in_words(result.judge, result.scored_gold)
