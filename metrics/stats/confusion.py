"""The judge's verdicts against gold at one threshold. Acceptable is the positive class."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from metrics.stats.figures import TAIL, Figure, undefined
from metrics.stats.groups import Bools
from metrics.stats.raters.agreement import cohen
from metrics.stats.rates import grouped_rate
from metrics.stats.thresholds import Judged, passes

NO_UNACCEPTABLE = "No unacceptable case has a score, so no false pass could be seen."
NO_ACCEPTABLE = "No acceptable case has a score, so no false fail could be seen."


@dataclass(frozen=True)
class Confusion:
    true_pass: int
    false_pass: int
    true_fail: int
    false_fail: int
    unscored: int
    false_pass_rate: Figure
    false_fail_rate: Figure
    percent: Figure
    kappa: Figure

    @property
    def bad(self) -> int:
        return self.false_pass + self.true_fail

    @property
    def good(self) -> int:
        return self.false_fail + self.true_pass

    def in_words(self) -> str:
        return errors_in_words(vars(self))


def errors_in_words(counts: Mapping[str, Any], *, past: bool = False) -> str:
    """Such as "passes 2 of 8 bad answers and fails 2 of 47 good ones"."""
    passed, failed = counts["false_pass"], counts["false_fail"]
    bad, good = passed + counts["true_fail"], failed + counts["true_pass"]
    passing, failing = ("passed", "failed") if past else ("passes", "fails")
    return (
        f"{passing} {passed:,} of {bad:,} bad answer{'s' * (bad != 1)} and "
        f"{failing} {failed:,} of {good:,} good one{'s' * (good != 1)}"
    )


def mistakes(judged: Judged, threshold: float) -> Bools:
    """True for each case where the judge's verdict differs from gold, or it gave no score."""
    return np.isnan(judged.scores) | (passes(judged.scores, threshold) != judged.acceptable)


def error_rates(judged: Judged, threshold: float, tail: float = TAIL) -> tuple[Figure, Figure]:
    """The false-pass and false-fail rates. An unscored case among `judged` counts as an error."""
    wrong, good = mistakes(judged, threshold), judged.acceptable
    return (
        grouped_rate(wrong[~good], judged.groups[~good], empty=NO_UNACCEPTABLE, tail=tail),
        grouped_rate(wrong[good], judged.groups[good], empty=NO_ACCEPTABLE, tail=tail),
    )


def confusion(judged: Judged, threshold: float) -> Confusion:
    """Unscored cases count only in `unscored`, not in the four cells or the rates."""
    scored = judged.scored()
    passed, good = passes(scored.scores, threshold), scored.acceptable
    agreed = cohen(passed.astype(np.int64), good.astype(np.int64), scored.groups, 2)
    if not len(passed):
        agreed["percent"] = agreed["kappa"] = undefined("No case has both a score and gold.")
    false_pass_rate, false_fail_rate = error_rates(scored, threshold)
    return Confusion(
        true_pass=int((passed & good).sum()),
        false_pass=int((passed & ~good).sum()),
        true_fail=int((~passed & ~good).sum()),
        false_fail=int((~passed & good).sum()),
        unscored=len(judged.scores) - len(passed),
        false_pass_rate=false_pass_rate,
        false_fail_rate=false_fail_rate,
        percent=agreed["percent"],
        kappa=agreed["kappa"],
    )
