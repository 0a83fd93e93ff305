"""Whether a calibration is verified, with the reason in words."""

from dataclasses import dataclass
from typing import Literal

from accounts.plurals import counted
from adjudication.gold import blocking_disputes, open_questions
from labeling.models.cases import Split
from labeling.models.rubrics import Rubric
from metrics.calibration.limits import in_words
from metrics.calibration.models import Calibration, Check
from metrics.calibration.outlook import obstacle
from metrics.calibration.staleness import changes_since
from metrics.calibration.tuning import Tuning
from metrics.stats import phrases
from metrics.stats.thresholds import Limits
from metrics.stats.verification import under_limits

State = Literal["verified", "stale", "unchecked", "over-limits", "gold-unsettled"]


@dataclass(frozen=True)
class Verdict:
    state: State
    sentence: str  # it names the limits, whatever the state
    changes: list[str]


def verdict_on(calibration: Calibration, tuning: Tuning) -> Verdict:
    changes = changes_since(calibration, tuning)
    state, reason = _state(calibration, tuning, changes)
    limits = in_words(calibration.limits)
    opening = "Verified for" if state == "verified" else "Not verified for"
    return Verdict(state, f"{opening} limits of {limits}: {reason}", changes)


def meets_limits(check: Check, limits: Limits) -> bool:
    return under_limits(check.totals["false_pass_bound"], check.totals["false_fail_bound"], limits)


def bounds_in_words(check: Check, limits: Limits) -> str:
    false_pass = phrases.at_most(check.totals["false_pass_bound"], limits.max_false_pass)
    false_fail = phrases.at_most(check.totals["false_fail_bound"], limits.max_false_fail)
    return (
        f"at threshold {check.threshold:g} the judge passes at most {false_pass} of 100 bad "
        f"answers and fails at most {false_fail} of 100 good ones (held-out check {check.number})"
    )


def unsettled(rubric: Rubric) -> str:
    """The open disputes and questions, in words. A monitor batch is no evidence either way."""
    disputes = blocking_disputes(rubric).exclude(case__split=Split.MONITOR).count()
    questions = open_questions(rubric).exclude(sheet__case__split=Split.MONITOR).count()
    counts = ((disputes, "blocking dispute"), (questions, "product question"))
    named = " and ".join(counted(*count) for count in counts if count[0])
    return named and f"{named} {'is' if disputes + questions == 1 else 'are'} open"


def _state(calibration: Calibration, tuning: Tuning, changes: list[str]) -> tuple[State, str]:
    check, limits = calibration.held_out, calibration.limits
    if changes:
        return "stale", f"the calibration is stale, because {'; '.join(changes)}."
    if check is None:
        unchecked = f"threshold {calibration.threshold:g} has had no held-out check."
        return "unchecked", f"{unchecked} {obstacle(tuning)}".strip()
    reached, still_open = bounds_in_words(check, limits), unsettled(tuning.standard.rubric)
    if not meets_limits(check, limits):
        return "over-limits", f"{reached}, and {still_open}." if still_open else f"{reached}."
    if still_open:
        return "gold-unsettled", f"{reached}, but {still_open}."
    return "verified", f"{reached}."
