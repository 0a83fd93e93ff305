"""Later gold against a check: random samples of monitor batches, and of cases that came later."""

from dataclasses import dataclass

import numpy as np

from labeling.models.cases import batch_in_words
from metrics.calibration.models import Calibration
from metrics.calibration.standard import BatchCases
from metrics.calibration.tuning import Tuning
from metrics.stats.confusion import mistakes
from metrics.stats.refutation import excesses
from metrics.stats.thresholds import Judged

BATCHES_NAMED = 3


@dataclass(frozen=True)
class Refutation:
    batches: list[str]
    false_fails: bool  # or else false passes
    cases: int  # the good answers of those samples, or else the bad ones
    missed: list[int]  # the ids of those with a wrong verdict. Show them through `reveal`.
    unscored: int

    def __str__(self) -> str:
        verb, kind = ("fails", "good") if self.false_fails else ("passes", "bad")
        unscored = f" and gives no score to {self.unscored:,} more" if self.unscored else ""
        return (
            f"in a random sample of {batches_in_words(self.batches)}, the judge {verb} "
            f"{len(self.missed):,} of {self.cases:,} {kind} answers{unscored}, which is over the "
            "limit by more than chance explains"
        )


def batches_in_words(names: list[str]) -> str:
    if len(names) == 1:
        return batch_in_words(names[0])
    shown = [name or "(unnamed)" for name in names]
    if len(shown) > BATCHES_NAMED:
        return f"the {len(shown)} batches from {shown[0]} to {shown[-1]}"
    return f"the batches {', '.join(shown[:-1])} and {shown[-1]}"


def refutation_of(calibration: Calibration, tuning: Tuning) -> Refutation | None:
    """The strongest evidence that a checked calibration's limits no longer hold, if there is any.

    It is worked out afresh each time, so it goes away if that gold is corrected.
    """
    if calibration.held_out is None:
        return None
    checked_up_to = max((batch["last_case"] for batch in calibration.held_out.batches), default=0)
    samples = [
        (batch.name, *sample)
        for batch in tuning.standard.batches
        if (sample := _later_sample(batch, checked_up_to, tuning))[0]
    ]
    threshold = calibration.threshold
    found = excesses(
        [_judged(*sample[1:], tuning) for sample in samples], threshold, calibration.limits
    )
    worst = min(found, key=lambda excess: (excess.acceptable, excess.surprise), default=None)
    if worst is None:
        return None
    window, gold = [samples[at] for at in worst.samples], tuning.standard.gold
    cases = [c for _, ids, _ in window for c in ids if gold[c].acceptable == worst.acceptable]
    errors = np.array(cases)[mistakes(tuning.standard.judged(cases, tuning.scores), threshold)]
    missed = [case_id for case_id in errors.tolist() if case_id in tuning.scores]
    names = [name for name, _, _ in window]
    return Refutation(names, worst.acceptable, len(cases), missed, len(errors) - len(missed))


def _later_sample(
    batch: BatchCases, checked_up_to: int, tuning: Tuning
) -> tuple[list[int], list[int]]:
    """The drawn cases with gold that the judge has been asked about, and those still undecided."""
    standard = tuning.standard
    later = batch.monitor.union(case_id for case_id in batch.tune if case_id > checked_up_to)
    drawn = standard.sampling.drawn_from(later - standard.hidden.sealed) if later else frozenset()
    asked = [c for c in sorted(drawn) if c in tuning.scored or c in tuning.failed]
    decided = [c for c in asked if c in standard.gold and c not in standard.hidden]
    return decided, [c for c in asked if c in standard.sampling.undecided]


def _judged(decided: list[int], undecided: list[int], tuning: Tuning) -> Judged:
    """An undecided case counts as a right verdict on both sides. So an open dispute can neither
    cause a refutation nor put off one that is certain."""
    known = tuning.standard.judged(decided, tuning.scores)
    groups = np.array([tuning.standard.group[case_id] for case_id in undecided], dtype=np.int64)
    return Judged(
        np.r_[known.scores, np.repeat([-np.inf, np.inf], len(groups))],
        np.r_[known.acceptable, np.repeat([False, True], len(groups))],
        np.r_[known.groups, groups, groups],
    )
