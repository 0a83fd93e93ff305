"""Whether a judge is of any use, and whether more labels could verify it."""

from metrics.calibration.limits import in_words
from metrics.calibration.models import Calibration
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.stats.confusion import confusion, errors_in_words
from metrics.stats.correlation import auc
from metrics.stats.figures import Figure
from metrics.stats.groups import count_groups
from metrics.stats.rates import exact_rate, lower_bound
from metrics.stats.slice_alarms import FEWEST_GROUPS
from metrics.stats.thresholds import Judged, Limits, sweep

LEAST_AUC = 0.6  # below this a judge is no use, however loose the team's limits are


def why_unusable(scored_gold: ScoredGoldSet, limits: Limits) -> str:
    """As a clause, what `tune` shows beyond chance. Empty if it shows nothing of the kind."""
    scored = scored_gold.unaimed.scored()
    failed = len(scored_gold.failed.intersection(scored_gold.unaimed_cases))
    tried = failed + len(scored.scores)
    if failed and (failed == tried or exact_rate(failed, tried).low > limits.max_false_pass):
        return f"it gave no usable score on {failed:,} of {tried:,} answers"
    ranking = auc(scored.scores, scored.acceptable, scored.groups)
    if ranking.value is None:
        return ""
    if ranking.high < LEAST_AUC or (ranking.value <= 0.5 and _has_enough(scored)):
        return "on these answers it tells good from bad no better than a coin"
    swept, (bad, good) = sweep(scored), _groups(scored)
    over = (lower_bound(swept.false_pass_rate * bad, bad) > limits.max_false_pass) | (
        lower_bound(swept.false_fail_rate * good, good) > limits.max_false_fail
    )
    return f"no threshold keeps it within your limits of {in_words(limits)}" * bool(over.all())


def why_labels_cannot_help(
    scored_gold: ScoredGoldSet, limits: Limits, calibration: Calibration | None
) -> str:
    """As a clause. A check's result counts before that of `tune`."""
    if (check := calibration and calibration.held_out) and not check.meets(limits):
        rates = (Figure(**check.totals[f"false_{way}_rate"]) for way in ("pass", "fail"))
        if any(_is_over(rate, limit) for rate, limit in zip(rates, limits.rates, strict=True)):
            return f"in check {check.number} it {errors_in_words(check.totals, past=True)}"
    if unusable := why_unusable(scored_gold, limits):
        return unusable
    scored = scored_gold.unaimed.scored()
    if _has_enough(scored) and not sweep(scored).within(limits).any():
        best = confusion(scored, scored_gold.best_threshold(limits))
        return f"at best it {best.in_words()}, and your limits are {in_words(limits)}"
    return ""


def _is_over(rate: Figure, limit: float) -> bool:
    return rate.low > limit or (rate.n >= FEWEST_GROUPS and (rate.value or 0) >= limit)


def _has_enough(scored: Judged) -> bool:
    return min(_groups(scored)) >= FEWEST_GROUPS


def _groups(scored: Judged) -> tuple[int, int]:
    bad, good = scored.groups[~scored.acceptable], scored.groups[scored.acceptable]
    return count_groups(bad), count_groups(good)
