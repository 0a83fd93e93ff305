"""Later gold against a check or an acceptance: random samples of monitor and later cases."""

from dataclasses import dataclass

import numpy as np

from labeling.models.cases import Batch, batch_in_words
from metrics.calibration.gold_set import BatchCases
from metrics.calibration.models import Acceptance, Calibration, checks_under
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.stats.confusion import mistakes
from metrics.stats.refutation import excesses
from metrics.stats.thresholds import Judged, Limits, passes

BATCHES_NAMED = 3


@dataclass(frozen=True)
class Claim:
    """That a judge's error rates at a threshold are within limits."""

    threshold: float
    limits: Limits
    last_case: int  # `tune` cases after this one came later
    # For an acceptance, the cases that had gold then. A random draw of any others is later gold.
    accepted_on: frozenset[int] | None = None


@dataclass(frozen=True)
class Refutation:
    batches: list[str]
    false_fails: bool  # or else false passes
    cases: int  # the good answers of those samples, or else the bad ones
    missed: list[int]  # the ids of those with a wrong verdict. Show them through `reveal`.
    unscored: int
    of_acceptance: bool

    def __str__(self) -> str:
        verb, kind = ("fails", "good") if self.false_fails else ("passes", "bad")
        unscored = f" and gives no score to {self.unscored:,} more" if self.unscored else ""
        return (
            f"in a random sample of {batches_in_words(self.batches)}, the judge {verb} "
            f"{len(self.missed):,} of {self.cases:,} {kind} answers{unscored}, which is over "
            f"{'what was accepted' if self.of_acceptance else 'the limit'} by more than chance "
            "explains"
        )


@dataclass(frozen=True)
class LaterSample:
    """A batch's randomly drawn cases that the judge has been asked about."""

    batch: str
    decided: list[int]  # with gold, and a score that may be read
    undecided: list[int]
    # Labelled once, and now hidden by a round that asks for more labels on them or on a copy.
    hidden_again: list[int]
    excluded: list[int]  # by a lead, though nobody reported them broken


def batches_in_words(names: list[str]) -> str:
    if len(names) == 1:
        return batch_in_words(names[0])
    shown = [name or "(unnamed)" for name in names]
    if len(shown) > BATCHES_NAMED:
        return f"the {len(shown)} batches from {shown[0]} to {shown[-1]}"
    return f"the batches {', '.join(shown[:-1])} and {shown[-1]}"


def claim_of_check(calibration: Calibration, scored_gold: ScoredGoldSet) -> Claim:
    """Later gold is what came after the first check of these scores.

    Not after the last check, which could hide a bad batch by pooling it with older good ones.
    """
    checks = checks_under(scored_gold.gold_set.rubric).filter(judge__hash=scored_gold.judge.hash)
    checked = checks.values_list("batches", flat=True).first() or []
    last_case = max((batch["last_case"] for batch in checked), default=0)
    return Claim(calibration.threshold, calibration.limits, last_case)


def claims_accepted(scored_gold: ScoredGoldSet) -> list[Claim]:
    """Of every version with these scores, so that accepting again takes no claim back."""
    judge = scored_gold.judge
    accepted = Acceptance.objects.filter(
        calibration__judge__project=judge.project_id,
        calibration__judge__rubric__slug=judge.rubric.slug,
        calibration__judge__hash=judge.hash,
    )
    claims = []
    for each in accepted.select_related("calibration").order_by("pk"):
        inputs = each.calibration.inputs
        known = frozenset([*inputs["acceptable"], *inputs["unacceptable"]])
        claims.append(Claim(each.calibration.threshold, each.limits, each.last_case, known))
    return claims


def refutation_of(
    claim: Claim, scored_gold: ScoredGoldSet, *, with_experiments: bool = False
) -> Refutation | None:
    """The strongest evidence that a claim no longer holds, if there is any.

    It is worked out afresh each time, so it goes away if that gold is corrected.
    """
    later = _later_samples(claim, scored_gold, with_experiments)
    samples, threshold = [each for each in later if each.decided], claim.threshold
    found = excesses([_judged(sample, scored_gold) for sample in samples], threshold, claim.limits)
    worst = min(found, key=lambda excess: (excess.acceptable, excess.surprise), default=None)
    if worst is None:
        return None
    window, gold = [samples[at] for at in worst.samples], scored_gold.gold_set.gold
    cases = [
        c for sample in window for c in sample.decided if gold[c].acceptable == worst.acceptable
    ]
    errors = np.array(cases)[
        mistakes(scored_gold.gold_set.judged(cases, scored_gold.scores), threshold)
    ]
    missed = [case_id for case_id in errors.tolist() if case_id in scored_gold.scores]
    names = [sample.batch for sample in window]
    unscored, accepted = len(errors) - len(missed), claim.accepted_on is not None
    return Refutation(names, worst.acceptable, len(cases), missed, unscored, accepted)


def experiments_in_words(claim: Claim, scored_gold: ScoredGoldSet) -> str:
    """For a calibration that is not refuted: the refutation that its experiments would give.

    A lead can call any monitor batch an experiment, so a verdict has to say what that set aside.
    """
    if not _experiments(scored_gold):
        return ""
    if not (refutation := refutation_of(claim, scored_gold, with_experiments=True)):
        return ""
    return f"It would be refuted if the batches left out as experiments counted: {refutation}."


def hidden_cases_could_refute(claim: Claim, scored_gold: ScoredGoldSet) -> bool:
    """Whether later gold would refute it, if the judge were wrong on each case hidden again.

    Otherwise a new round over the missed cases would bring "Verified" back until it ended.
    """
    samples = [
        sample
        for sample in _later_samples(claim, scored_gold)
        if sample.decided or sample.hidden_again
    ]
    if not any(sample.hidden_again for sample in samples):
        return False
    at_worst = [_judged(sample, scored_gold, at_worst=True) for sample in samples]
    return any(excesses(at_worst, claim.threshold, claim.limits))


def excluded_cases_could_refute(claim: Claim, scored_gold: ScoredGoldSet) -> bool:
    """Whether later gold would refute it, if the judge were wrong on each case that was excluded.

    Otherwise excluding the missed cases would bring "Verified" back.
    """
    samples = [
        sample for sample in _later_samples(claim, scored_gold) if sample.decided or sample.excluded
    ]
    if not any(sample.excluded for sample in samples):
        return False
    at_worst = []
    for sample in samples:
        known, scores = (
            _judged(sample, scored_gold),
            [scored_gold.scores[c] for c in sample.excluded],
        )
        groups = np.array([scored_gold.gold_set.group[c] for c in sample.excluded], dtype=np.int64)
        at_worst.append(
            Judged(
                np.r_[known.scores, scores],
                np.r_[known.acceptable, ~passes(scores, claim.threshold)],
                np.r_[known.groups, groups],
            )
        )
    return any(excesses(at_worst, claim.threshold, claim.limits))


def _experiments(scored_gold: ScoredGoldSet) -> set[int]:
    batches = Batch.objects.filter(project=scored_gold.judge.project_id, experiment=True)
    return set(batches.values_list("pk", flat=True))


def _later_samples(
    claim: Claim, scored_gold: ScoredGoldSet, with_experiments: bool = False
) -> list[LaterSample]:
    left_out = set() if with_experiments else _experiments(scored_gold)
    return [
        _later_sample(batch, claim, scored_gold)
        for batch in scored_gold.gold_set.batches
        if batch.id not in left_out
    ]


def _later_sample(batch: BatchCases, claim: Claim, scored_gold: ScoredGoldSet) -> LaterSample:
    gold_set, sampling = scored_gold.gold_set, scored_gold.gold_set.sampling
    later = batch.monitor.union(case_id for case_id in batch.tune if case_id > claim.last_case)
    drawn = sampling.drawn_from(later - gold_set.hidden.sealed, are_all=batch.all_in_rounds)
    if claim.accepted_on is not None:
        unlabelled_then = batch.tune - claim.accepted_on - gold_set.hidden.sealed
        drawn |= sampling.drawn_from(unlabelled_then, are_all=False)
    asked = [c for c in sorted(drawn) if c in scored_gold.scored or c in scored_gold.failed]
    hidden = [c for c in asked if c in gold_set.hidden and c in sampling.labelled]
    accounted_for = {c for c in asked if c in gold_set.gold} | sampling.undecided | gold_set.broken
    return LaterSample(
        batch=batch.name,
        decided=[c for c in asked if c in gold_set.gold and c not in gold_set.hidden],
        undecided=[c for c in asked if c in sampling.undecided],
        excluded=[
            c
            for c in asked
            if c in sampling.labelled and c in scored_gold.scores and c not in accounted_for
        ],
        hidden_again=[c for c in hidden if c in gold_set.gold or c in sampling.waiting],
    )


def _judged(sample: LaterSample, scored_gold: ScoredGoldSet, *, at_worst: bool = False) -> Judged:
    """An undecided case counts as a right verdict on both sides. So an open dispute can neither
    cause a refutation nor put off one that is certain.

    `at_worst` counts each case that is hidden again as an error instead.
    """
    gold_set = scored_gold.gold_set
    wrong = set(sample.hidden_again if at_worst else ())
    # A hidden case has no score in `scored_gold.scores`, so it counts as an error.
    known = gold_set.judged(
        [*sample.decided, *sorted(wrong & gold_set.gold.keys())], scored_gold.scores
    )
    groups = np.array([gold_set.group[case_id] for case_id in sample.undecided], dtype=np.int64)
    if_good = np.array([np.nan if case_id in wrong else np.inf for case_id in sample.undecided])
    return Judged(
        np.r_[known.scores, -if_good, if_good],
        np.r_[known.acceptable, np.repeat([False, True], len(groups))],
        np.r_[known.groups, groups, groups],
    )
