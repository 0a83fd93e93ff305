"""A judge beside the reviewers, in plain sentences."""

from goldsmith_core.plurals import counted
from metrics.calibration.calibrations import nothing_to_tune
from metrics.calibration.limits import in_words
from metrics.calibration.report_types import Strength
from metrics.report.result import JudgeResult
from metrics.stats import phrases
from metrics.stats.confusion import Confusion
from metrics.stats.raters.substitution import AltTest, LeaveOneOut
from metrics.stats.slice_alarms import FEWEST_GROUPS
from metrics.stats.verification import under_limits


def strength(result: JudgeResult) -> tuple[Strength, str]:
    """The result in one word, and a sentence for it."""
    scored_gold, where = result.scored_gold, result.scored_gold.gold_set.tune_name
    if result.unusable and scored_gold.has_scores:
        return "weak", f"This judge is not usable: {result.unusable}."
    if not scored_gold.has_scores and where != "tune":
        return "unknown", f"No open case of {where} has both gold and a score."
    if not scored_gold.has_scores:
        return "unknown", nothing_to_tune(scored_gold)
    counts = result.counts
    for rate, kind in ((counts.false_pass_rate, "bad"), (counts.false_fail_rate, "good")):
        if rate.n < FEWEST_GROUPS:
            have = f"{where} has {counted(rate.n, f'independent {kind} case')}"
            return (
                "unknown",
                f"There are too few {kind} cases to say how good this judge is: {have}.",
            )
    stays = "stays" if result.is_within_limits else "does not stay"
    said = f"On {where} this judge {stays} within the limits of {in_words(result.limits)}"
    if under_limits(counts.false_pass_rate.high, counts.false_fail_rate.high, result.limits):
        return "promising", f"{said}. A held-out check can confirm it."
    return "unproven", f"{said}{', but chance could explain that' * result.is_within_limits}."


def as_a_substitute(test: AltTest | None, judge: Strength) -> str:
    if test is None:
        return "The alternative annotator test needs three reviewers with 30 scored cases each."
    passed = test.winning_rate >= 0.5
    caveat = " That test weighs all cases alike, so a judge can pass it and miss the bad answers."
    return (
        f"It {'passes' if passed else 'does not pass'} the alternative annotator test: it could "
        f"stand in for {round(test.winning_rate * test.reviewers)} of {test.reviewers} reviewers, "
        f"where half is a pass (advantage probability {test.advantage:.2f}, "
        f"ε = {test.epsilon:g}).{caveat if passed and judge != 'promising' else ''}"
    )


def as_a_reviewer(found: LeaveOneOut, counts: Confusion) -> str:
    if found.judge.value is None or found.reviewer.value is None:
        return found.judge.why
    if found.difference.high < 0:
        outcome = "The judge is not as good as one more reviewer."
    elif counts.false_pass_rate.n < FEWEST_GROUPS:
        return (
            "There are too few bad cases to say whether the judge is as good as one more reviewer: "
            f"tune has {counts.bad:,}."
        )
    elif found.difference.low > 0:
        outcome = "The judge is better than one more reviewer."
    else:
        outcome = "These cases do not show whether the judge or one more reviewer is better."
    if found.judge.n < phrases.PLAIN_COUNTS_UNDER:
        right, cases = counts.true_pass + counts.true_fail, counts.bad + counts.good
        return f"{outcome} It gives gold's verdict on {right:,} of {cases:,} cases."
    return (
        f"{outcome} A reviewer gives the others' verdict {phrases.percent(found.reviewer.value)} "
        f"of the time, and the judge in their place {phrases.percent(found.judge.value)}."
    )
