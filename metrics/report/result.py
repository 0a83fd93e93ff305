"""The one result on a judge. Every page, command and call that counts its errors shows this."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from metrics.calibration.calibrations import current_calibration, threshold_of
from metrics.calibration.held_out.verdicts import CalibrationVerdict, refutation_on, verdict_on
from metrics.calibration.limits import limits_of
from metrics.calibration.models import Calibration
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.judge.models import Judge
from metrics.report.errors import error_cases
from metrics.report.left_out import Why, left_out_in_words, left_out_of
from metrics.report.usability import why_labels_cannot_help, why_unusable
from metrics.stats import phrases
from metrics.stats.confusion import Confusion, confusion
from metrics.stats.thresholds import Limits, can_choose_threshold

State = Literal["unmeasured", "measured", "verified", "refuted", "unusable"]
STATE_NAMES: dict[State, str] = {
    "unmeasured": "Not measured yet",
    "measured": "Measured",
    "verified": "Verified",
    "refuted": "Refuted",
    "unusable": "Not usable",
}


@dataclass(frozen=True)
class JudgeResult:
    """Its counts are of the `tune` cases that have gold and a score, less those picked by one."""

    scored_gold: ScoredGoldSet
    asked: float | None = None  # a threshold to try in place of the one in use

    @property
    def judge(self) -> Judge:
        return self.scored_gold.judge

    @cached_property
    def threshold(self) -> float:
        return threshold_of(self.judge, self.asked)

    @cached_property
    def limits(self) -> Limits:
        return limits_of(self.judge)

    @cached_property
    def calibration(self) -> Calibration | None:
        return current_calibration(self.judge)

    @cached_property
    def verdict(self) -> CalibrationVerdict | None:
        """None until there is a held-out check, or a provisional release is refuted."""
        own, gold = self.calibration, self.scored_gold
        return (
            verdict_on(own, gold) if own and (own.held_out_id or refutation_on(own, gold)) else None
        )

    @cached_property
    def counts(self) -> Confusion:
        return confusion(self.scored_gold.unaimed, self.threshold)

    @cached_property
    def errors(self) -> list[int]:
        """Those that are counted, and then those on cases that were picked by a score."""
        aimed = self.scored_gold.gold_set.aimed
        return sorted(error_cases(self.scored_gold, self.threshold), key=aimed.__contains__)

    @property
    def aimed_errors(self) -> int:
        """How many of `errors` are not counted."""
        return len(self.errors) - self.counts.false_pass - self.counts.false_fail

    @cached_property
    def left_out(self) -> dict[Why, int]:
        return left_out_of(self.scored_gold)

    @cached_property
    def gives_verdicts(self) -> bool:
        """Whether its scores are only 0 and 1, so that no threshold is better than another."""
        return set(self.scored_gold.scores.values()) <= {0, 1}

    @cached_property
    def unusable(self) -> str:
        return why_unusable(self.scored_gold, self.limits)

    @cached_property
    def beyond_labels(self) -> str:
        return why_labels_cannot_help(self.scored_gold, self.limits, self.calibration)

    @property
    def state(self) -> State:
        if self.verdict and self.verdict.state in ("verified", "refuted"):
            return self.verdict.state
        if self.unusable:
            return "unusable"
        return "measured" if self.verdict or self.counts.bad + self.counts.good else "unmeasured"

    @property
    def finding(self) -> str:
        """Its errors, with the threshold wherever that matters."""
        if not self.counts.bad + self.counts.good:
            return "It has scored no answer that has a verdict from people and is not held out."
        opening = "It" if self.gives_verdicts else f"At threshold {self.threshold:g} it"
        return f"{opening} {self.counts.in_words()}."

    @property
    def headline(self) -> str:
        if self.verdict and self.state != "unusable":
            return self.verdict.headline
        return f"This judge is not usable: {self.unusable}." if self.unusable else self.finding

    @property
    def ranges(self) -> list[str]:
        """What the counts say of further answers."""
        counts = self.counts
        sides = [("pass", "bad", counts.false_pass_rate), ("fail", "good", counts.false_fail_rate)]
        spans = [
            f"{verb} {phrases.interval(rate, share=True)} of {kind} ones"
            for verb, kind, rate in sides
            if rate.value is not None
        ]
        if not spans:
            return []
        said = [f"On more answers like these, it could {' and '.join(spans)}."]
        said += [
            f"It scored no {kind} answer, so nothing shows how often it would {verb} one."
            for verb, kind, rate in sides
            if rate.value is None
        ]
        if counts.false_pass_rate.n + counts.false_fail_rate.n < 0.9 * (counts.bad + counts.good):
            said.append("In those ranges, answers to the same question count as one.")
        return said

    @property
    def flattery(self) -> str:
        """A warning where most answers are good, so that plain agreement means little."""
        counts = self.counts
        if not counts.false_pass or counts.good < 3 * counts.bad:
            return ""
        return (
            f"It agrees with people on {counts.true_pass + counts.true_fail:,} of "
            f"{counts.bad + counts.good:,}, but a judge that passed everything would agree on "
            f"{counts.good:,}."
        )

    @property
    def not_counted(self) -> str:
        return left_out_in_words(self.left_out)

    @cached_property
    def better(self) -> "JudgeResult | None":
        """At a threshold that would do better. None is offered in place of a verified one."""
        judged = self.scored_gold.unaimed
        if self.state == "verified" or not can_choose_threshold(judged):
            return None
        other = JudgeResult(self.scored_gold, self.scored_gold.best_threshold(self.limits))
        return other if other._threshold_rank < self._threshold_rank else None

    @property
    def offer(self) -> str:
        if self.better is None:
            return ""
        return (
            f"Threshold {self.better.threshold:g} would do better: there it "
            f"{self.better.counts.in_words()}."
        )

    @property
    def is_within_limits(self) -> bool:
        rates = self.counts.false_pass_rate.value or 0, self.counts.false_fail_rate.value or 0
        return all(round(r, 9) <= limit for r, limit in zip(rates, self.limits.rates, strict=True))

    @property
    def cost(self) -> float:
        """Of its errors, in false fails."""
        return self.counts.false_pass * self.limits.false_pass_cost + self.counts.false_fail

    @property
    def _threshold_rank(self) -> tuple[bool, float]:
        """Among one judge's thresholds, lower is better."""
        return not self.is_within_limits, self.cost

    @property
    def findings(self) -> list[str]:
        """All that the result says, for a terminal or the API."""
        said = [self.headline, self.finding, *self.ranges, self.flattery, self.not_counted]
        return list(dict.fromkeys(filter(None, [*said, self.offer])))
