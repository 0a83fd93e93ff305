"""What the figures on `tune` say of a judge, in plain sentences."""

from goldsmith_core.plurals import counted
from metrics.calibration.calibrations import nothing_to_tune
from metrics.calibration.limits import in_words
from metrics.calibration.report_types import Strength, ThresholdRow
from metrics.calibration.scored_gold import ScoredGoldSet, threshold_rows
from metrics.stats import phrases
from metrics.stats.confusion import Confusion, confusion, error_rates
from metrics.stats.figures import Figure
from metrics.stats.raters.substitution import AltTest, LeaveOneOut
from metrics.stats.slice_alarms import FEWEST_GROUPS
from metrics.stats.thresholds import Limits, sweep
from metrics.stats.verification import under_limits

# Below this a judge is weak, however loose the team's limits are.
LEAST_AUC = 0.6


def strength(scored_gold: ScoredGoldSet, limits: Limits, auc: Figure) -> tuple[Strength, str]:
    where = scored_gold.gold_set.tune_name
    if not scored_gold.has_scores and where != "tune":
        return "unknown", f"No open case of {where} has both gold and a score."
    if not scored_gold.has_scores:
        return "unknown", nothing_to_tune(scored_gold)
    if auc.value is None:
        return "unknown", f"It is too early to say how good this judge is. {auc.why}"
    if auc.high < LEAST_AUC:
        return "weak", (
            f"This judge is weak: it ranks a good answer above a bad one "
            f"{phrases.per_hundred(auc.value)} times in 100, and a coin would manage 50."
        )
    within = f"within the limits of {in_words(limits)}"
    if all(_is_clearly_over(row, limits) for row in threshold_rows(scored_gold.unaimed)):
        return "weak", f"This judge is weak: no threshold keeps it {within}."
    rates = error_rates(scored_gold.unaimed.scored(), scored_gold.best_threshold(limits))
    for rate, kind in zip(rates, ("bad", "good"), strict=True):
        if rate.n < FEWEST_GROUPS:
            have = counted(rate.n, f"independent {kind} case")
            return (
                "unknown",
                f"There are too few {kind} cases to say how good this judge is: "
                f"{where} has {have}.",
            )
    if not sweep(scored_gold.unaimed).within(limits).any():
        return "unproven", (
            f"On {where} no threshold keeps this judge {within}, but chance could explain that."
        )
    if under_limits(rates[0].high, rates[1].high, limits):
        return (
            "promising",
            f"On {where} this judge can stay {within}. A held-out check can confirm it.",
        )
    return "unproven", f"On {where} this judge can stay {within}, but chance could explain that."


def _is_clearly_over(row: ThresholdRow, limits: Limits) -> bool:
    false_pass, false_fail = row["false_pass_rate"], row["false_fail_rate"]
    return bool(false_pass.low > limits.max_false_pass or false_fail.low > limits.max_false_fail)


def errors_in_words(counts: Confusion, threshold: float, opening: str = "At") -> str:
    sides = [
        (counts.false_pass, counts.bad, counts.false_pass_rate, "passes", "bad"),
        (counts.false_fail, counts.good, counts.false_fail_rate, "fails", "good"),
    ]
    parts = [
        f"{verb} {phrases.how_many(errors, total, rate, f'{kind} answers')} ({_bound(rate, kind)})"
        for errors, total, rate, verb, kind in sides
        if rate.value is not None
    ]
    return f"{opening} threshold {threshold:g} the judge {' and '.join(parts)}." if parts else ""


def _bound(rate: Figure, kind: str) -> str:
    if rate.n < FEWEST_GROUPS:
        return f"too few {kind} cases to say how often it would"
    scale = " in 100" if rate.n < phrases.PLAIN_COUNTS_UNDER else ""
    return f"at most {phrases.at_most(rate.high)}{scale}"


def flattery(scored_gold: ScoredGoldSet, limits: Limits) -> str:
    """A warning where plain agreement, at the rubric's pass line, hides the false passes."""
    line = scored_gold.gold_set.rubric.spec.acceptable_from / 10
    counts = confusion(scored_gold.unaimed, line)
    agrees, false_passes = counts.percent.value or 0, counts.false_pass_rate
    if agrees < 0.7 or false_passes.low <= limits.max_false_pass:
        return ""
    if (false_passes.value or 0) <= 2 * (1 - agrees):
        return ""
    right, cases = counts.true_pass + counts.true_fail, counts.bad + counts.good
    how_many = f"{right} of {cases}" if cases < 100 else f"{phrases.percent(agrees)} of"
    return (
        f"At the rubric's own pass line, {line:g}, it agrees with gold on {how_many} cases, yet it "
        f"passes {counts.false_pass:,} of the {counts.bad:,} bad answers. Most answers are good, "
        "so plain agreement flatters it."
    )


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
