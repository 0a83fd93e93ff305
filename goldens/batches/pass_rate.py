"""A batch's pass rate: the judge's own, and corrected by gold on a random sample.

The page, the watch, A against B, the commands and the API all show this one result.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from goldens.batches.report_types import BatchFigures, EstimateReport
from goldsmith_core.plurals import counted
from labeling.models.cases import Batch
from metrics.calibration.calibrations import current_calibration, threshold_of
from metrics.calibration.held_out.verdicts import verdict_on
from metrics.calibration.scored_gold import ScoredGoldSet, scored_gold_of
from metrics.calibration.scores.visibility import withheld_sentence
from metrics.judge.models import Judge
from metrics.stats import phrases
from metrics.stats.confusion import confusion
from metrics.stats.figures import Figure, figure, plain, undefined
from metrics.stats.groups import count_groups
from metrics.stats.pass_rate import corrected_pass_rate, with_the_rest
from metrics.stats.rates import exact_rate
from metrics.stats.thresholds import passes

WORST = 10
NO_SAMPLE = "No random sample of it has been labelled yet."


@dataclass(frozen=True)
class BatchSample:
    pool: frozenset[int]  # the batch's cases that had an equal chance
    drawn: frozenset[int]
    rounds: tuple[int, ...]


class BatchResult:
    """What a judge, at its threshold in use, and people say of one batch. It exposes nobody."""

    def __init__(self, scored_gold: ScoredGoldSet, batch: Batch) -> None:
        gold_set, scores = scored_gold.gold_set, scored_gold.scores
        assert batch in gold_set.whole
        self.scored_gold, self.batch = scored_gold, batch
        self.threshold = threshold_of(scored_gold.judge)
        # Less any that were added after the scores were read.
        current = batch.cases.filter(removed_at=None).values_list("pk", flat=True)
        self.cases = frozenset(gold_set.group.keys() & current)
        scored = sorted(scores.keys() & self.cases)
        verdicts = passes([scores[case_id] for case_id in scored], self.threshold)
        self.passed: dict[int, bool] = dict(zip(scored, verdicts.tolist(), strict=True))
        self.groups = count_groups([gold_set.group[case_id] for case_id in scored])
        self.withheld = gold_set.hidden.count(self.cases)
        self.unscored = len(self.cases) - len(scored) - sum(self.withheld.values())
        self.all_decided = self.cases <= scored_gold.scored | scored_gold.failed
        self.raw = self._raw()
        self.sample, why_none = _best_sample(scored_gold, self.cases)
        self.corrected = self._corrected(self.sample) if self.sample else undefined(why_none)
        drawn = self.sample.drawn if self.sample else frozenset()
        known = sorted(drawn & self.passed.keys() & gold_set.gold.keys())
        self.errors = confusion(gold_set.judged(known, scores), self.threshold) if known else None

    def worst(self) -> list[int]:
        return self._lowest_first()[:WORST]

    def failing(self) -> list[int]:
        """Those that only people fail, then those that the judge fails, the lowest score first."""
        gold, cases = self.scored_gold.gold_set.gold, self._lowest_first()
        by_people = [c for c in cases if self.passed[c] and c in gold and not gold[c].acceptable]
        return by_people + [c for c in cases if not self.passed[c]]

    def figures(self, *, final: bool) -> BatchFigures:
        """Its row in a table of batches."""
        errors, none = self.errors, undefined(self.corrected.why or "The sample has no scores.")
        counts = ("good", "bad", "false_pass", "false_fail")
        return plain(
            {
                "cases": len(self.cases),
                "groups": self.groups,
                "unscored": self.unscored,
                "all_decided": self.all_decided,
                "final": final,
                "raw": self.raw,
                "corrected": self.corrected,
                "false_pass_rate": errors.false_pass_rate if errors else none,
                "false_fail_rate": errors.false_fail_rate if errors else none,
                "sample": {name: getattr(errors, name) for name in counts} if errors else None,
            }
        )

    def report(self) -> EstimateReport:
        calibration = current_calibration(self.scored_gold.judge)
        verdict = calibration and verdict_on(calibration, self.scored_gold)
        findings = [
            verdict.sentence if verdict and verdict.revoked else "",
            rates_in_words(self.figures(final=True)),
            f"In the sample, at threshold {self.threshold:g} the judge {self.errors.in_words()}."
            if self.errors
            else "",
        ]
        return {
            "judge": str(self.scored_gold.judge),
            "batch": self.batch.name,
            "cases": len(self.cases),
            "threshold": self.threshold,
            "calibrated": calibration is not None,
            "verified": bool(verdict and verdict.state == "verified"),
            "refuted": bool(verdict and verdict.refutation),
            "unscored": self.unscored,
            "withheld": self.withheld,
            "raw": self.raw,
            "corrected": self.corrected,
            "sample_rounds": list(self.sample.rounds) if self.sample else [],
            "sample_errors": self.errors,
            "finding": " ".join(filter(None, findings)),
            "notes": self.notes(),
        }

    def notes(self) -> list[str]:
        gold, sample, none = self.scored_gold.gold_set.gold.keys(), self.sample, frozenset[int]()
        drawn, outside = (sample.drawn, self.cases - sample.pool) if sample else (none, none)
        counts = (
            (self.unscored, "The judge's rate leaves out {} with no score."),
            (len(outside & gold), "The sample skipped {} whose verdict is counted directly."),
            (len((drawn | outside) - gold), "The interval allows for either verdict on {}."),
        )
        notes = [text.format(counted(count, "case")) for count, text in counts if count]
        if current_calibration(self.scored_gold.judge) is None:
            notes.append("The judge is not calibrated, so the threshold is the rubric's pass line.")
        if sample and not sample.rounds and sample.drawn != self.cases:
            notes.append("The sample is imported labels, which a lead recorded as drawn at random.")
        return list(filter(None, [*notes, withheld_sentence(self.withheld)]))

    def _lowest_first(self) -> list[int]:
        return sorted(self.passed, key=self.scored_gold.scores.__getitem__)

    def _raw(self) -> Figure:
        if not self.passed:
            return undefined("No case of the batch has a score that may be shown.")
        share = sum(self.passed.values()) / len(self.passed)
        rate = exact_rate(share * self.groups, self.groups)
        return replace(rate, value=share, n=len(self.passed))

    def _corrected(self, sample: BatchSample) -> Figure:
        gold, pool = self.scored_gold.gold_set.gold, sorted(sample.pool)
        # Failed, passed, and a third stratum for a score that is missing or hidden.
        strata = np.array([self.passed.get(case_id, 2) for case_id in pool], dtype=np.int64)
        drawn = np.array([case_id in sample.drawn for case_id in pool])
        known = drawn & np.array([case_id in gold for case_id in pool])
        good = known & np.array([case_id in gold and gold[case_id].acceptable for case_id in pool])
        # A drawn case that never got gold could have been either.
        found = corrected_pass_rate(strata, known, good)
        low = corrected_pass_rate(strata, drawn, good).low
        high = corrected_pass_rate(strata, drawn, good | ~known).high
        in_pool = figure(found.value or 0.0, low, high, found.n)
        rest = [gold[c].acceptable if c in gold else None for c in self.cases - sample.pool]
        return with_the_rest(
            in_pool, len(pool), rest.count(True), rest.count(False), rest.count(None)
        )


def results_of(judge: Judge, batches: Sequence[Batch]) -> list[BatchResult]:
    """Reads the scores and the gold once for them all."""
    if not batches:
        return []
    scored_gold = scored_gold_of(judge, whole=batches)
    return [BatchResult(scored_gold, batch) for batch in batches]


def result_of(judge: Judge, batch: Batch) -> BatchResult:
    return results_of(judge, [batch])[0]


def left_out_of(figures: BatchFigures) -> str:
    """The cases that the judge's rate leaves out, as a clause."""
    hidden = figures["cases"] - figures["unscored"] - Figure(**figures["raw"]).n
    counts = {"with no score": figures["unscored"], "being labelled or held out": hidden}
    return " and ".join(f"{count:,} {why}" for why, count in counts.items() if count)


def rates_in_words(figures: BatchFigures) -> str:
    raw, corrected = Figure(**figures["raw"]), Figure(**figures["corrected"])
    own = raw.why
    if raw.value is not None:
        share = phrases.percent(raw.value) if raw.n >= phrases.PLAIN_COUNTS_UNDER else ""
        left_out = left_out_of(figures)
        own = (
            f"The judge passes {share or round(raw.value * raw.n)} of {counted(raw.n, 'answer')}"
            f"{left_out and f', not counting {left_out}'}."
        )
    if corrected.value is None:
        return own if raw.value is None else f"{own} That is its opinion, mistakes included."
    found = f"{phrases.percent(corrected.value)} of this batch is acceptable"
    if not math.isclose(corrected.low, corrected.high):  # some cases have no gold
        found = f"About {found} ({phrases.interval(corrected, share=True)})"
    return f"{found}, by people's verdicts. {own}"


def _best_sample(
    scored_gold: ScoredGoldSet, cases: frozenset[int]
) -> tuple[BatchSample | None, str]:
    """The largest sample that is fully labelled, or else the reason why there is none.

    A part-labelled sample is biased, because the easy cases get their gold first.
    """
    gold, sampling = scored_gold.gold_set.gold.keys(), scored_gold.gold_set.sampling
    if cases and cases <= gold:
        return BatchSample(cases, cases, ()), ""
    finished: list[BatchSample] = []
    left = 0
    for draw in sampling.draws:
        new = BatchSample(
            draw.pool & cases, draw.drawn & cases, (draw.round,) if draw.round else ()
        )
        if undecided := len(new.drawn & sampling.undecided):
            left = undecided
        elif new.drawn & gold:
            finished = [_joined(old, new) for old in finished] + [new]
    if finished:
        return max(finished, key=lambda sample: len(sample.drawn & gold)), ""
    if left:
        return None, f"The random sample still has {counted(left, 'case')} with no verdict."
    return None, NO_SAMPLE


def _joined(old: BatchSample, new: BatchSample) -> BatchSample:
    """Merge two samples, if the new one was drawn from all the cases that the old one left."""
    if not old.pool - old.drawn <= new.pool <= old.pool:
        return old
    return BatchSample(old.pool, old.drawn | new.drawn, old.rounds + new.rounds)
