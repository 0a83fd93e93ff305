"""A batch's pass rate: the judge's own, and corrected by gold on a random sample."""

import math
from dataclasses import dataclass, replace

import numpy as np

from accounts.members import team
from accounts.models import User
from goldsmith_core.plurals import counted
from labeling.models.cases import Batch
from labeling.models.rounds import Round
from labeling.rounds.opening import open_round
from labeling.rounds.selection import Selection
from metrics.calibration.calibrations import current_calibration, threshold_of
from metrics.calibration.held_out.verdicts import verdict_on
from metrics.calibration.report_types import EstimateReport
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.calibration.scores.visibility import withheld_sentence
from metrics.judge.models import Judge
from metrics.stats import phrases
from metrics.stats.confusion import confusion
from metrics.stats.figures import Figure, figure, undefined
from metrics.stats.groups import count_groups
from metrics.stats.pass_rate import NO_SAMPLE, corrected_pass_rate, with_the_rest
from metrics.stats.rates import exact_rate
from metrics.stats.thresholds import passes

SAMPLE, WORST = 100, 10
LARGEST_SAMPLE = 1_000_000


@dataclass(frozen=True)
class BatchSample:
    pool: frozenset[int]  # the batch's cases that had an equal chance
    drawn: frozenset[int]
    rounds: tuple[int, ...]


def open_sample(
    judge: Judge,
    batch: Batch,
    actor: User | None,
    *,
    size: int = SAMPLE,
    reviewers: int | None = None,
    second: Batch | None = None,
) -> tuple[Round, int]:
    """With a `second` batch, the round mixes a sample of this size from each."""
    round, drawn = open_round(
        batch.project,
        [judge.rubric],
        actor,
        reviewers=reviewers or (1 if team(batch.project).count() == 1 else 2),
        selection=Selection(batch=batch.name, sample=size),
        second_batch=second.name if second else None,
    )
    return round, len(drawn.case_ids)


def worst_cases(scored_gold: ScoredGoldSet, batch: Batch) -> list[int]:
    scored = scored_gold.scores.keys() & cases_of(scored_gold, batch)
    return sorted(scored, key=lambda case_id: (scored_gold.scores[case_id], case_id))[:WORST]


def estimate(
    scored_gold: ScoredGoldSet, batch: Batch, threshold: float | None = None
) -> EstimateReport:
    """`scored_gold` has the whole batch. The report has totals only, so it exposes nobody."""
    cases = cases_of(scored_gold, batch)
    threshold = threshold_of(scored_gold.judge) if threshold is None else threshold
    scored = sorted(scored_gold.scores.keys() & cases)
    verdicts = passes([scored_gold.scores[case_id] for case_id in scored], threshold)
    passed = dict(zip(scored, verdicts.tolist(), strict=True))
    raw = _raw(passed, scored_gold)
    sample, why_none = _best_sample(scored_gold, cases)
    corrected = _corrected(scored_gold, cases, sample, passed) if sample else undefined(why_none)
    withheld, calibration = (
        scored_gold.gold_set.hidden.count(cases),
        current_calibration(scored_gold.judge),
    )
    verdict = calibration and verdict_on(calibration, scored_gold)
    drawn = sample.drawn if sample else frozenset()
    known = sorted(drawn & passed.keys() & scored_gold.gold_set.gold.keys())
    errors = (
        confusion(scored_gold.gold_set.judged(known, scored_gold.scores), threshold)
        if known
        else None
    )
    findings = [
        verdict.sentence if verdict and verdict.revoked else "",
        _finding(raw, corrected, sum(passed.values())),
        f"In the sample the judge {errors.in_words()}." if errors else "",
    ]
    report: EstimateReport = {
        "judge": str(scored_gold.judge),
        "batch": batch.name,
        "cases": len(cases),
        "threshold": threshold,
        "calibrated": calibration is not None,
        "verified": bool(verdict and verdict.state == "verified"),
        "refuted": bool(verdict and verdict.refutation),
        "unscored": len(cases) - len(scored) - sum(withheld.values()),
        "withheld": withheld,
        "raw": raw,
        "corrected": corrected,
        "sample_rounds": list(sample.rounds) if sample else [],
        "sample_errors": errors,
        "finding": " ".join(filter(None, findings)),
        "notes": [],
    }
    report["notes"] = _notes(report, scored_gold, cases, sample)
    return report


def cases_of(scored_gold: ScoredGoldSet, batch: Batch) -> frozenset[int]:
    """Less any that were added after the scores were read."""
    assert batch in scored_gold.gold_set.whole
    return frozenset(scored_gold.gold_set.group.keys() & batch.cases.values_list("pk", flat=True))


def _raw(passed: dict[int, bool], scored_gold: ScoredGoldSet) -> Figure:
    if not passed:
        return undefined("No case of the batch has a score that may be shown.")
    groups = count_groups([scored_gold.gold_set.group[case_id] for case_id in passed])
    share = sum(passed.values()) / len(passed)
    return replace(exact_rate(share * groups, groups), value=share, n=len(passed))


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


def _corrected(
    scored_gold: ScoredGoldSet, cases: frozenset[int], sample: BatchSample, passed: dict[int, bool]
) -> Figure:
    gold, pool = scored_gold.gold_set.gold, sorted(sample.pool)
    # Failed, passed, and a third stratum for a score that is missing or hidden.
    strata = np.array([passed.get(case_id, 2) for case_id in pool], dtype=np.int64)
    drawn = np.array([case_id in sample.drawn for case_id in pool])
    known = drawn & np.array([case_id in gold for case_id in pool])
    good = known & np.array([case_id in gold and gold[case_id].acceptable for case_id in pool])
    # A drawn case that never got gold could have been either.
    found = corrected_pass_rate(strata, known, good)
    low = corrected_pass_rate(strata, drawn, good).low
    high = corrected_pass_rate(strata, drawn, good | ~known).high
    in_pool = figure(found.value or 0.0, low, high, found.n)
    rest = [gold[c].acceptable if c in gold else None for c in cases - sample.pool]
    return with_the_rest(in_pool, len(pool), rest.count(True), rest.count(False), rest.count(None))


def _finding(raw: Figure, corrected: Figure, passed: int) -> str:
    own = "" if raw.value is None else f"the judge passes {phrases.percent(raw.value)} of the cases"
    if 0 < raw.n < phrases.PLAIN_COUNTS_UNDER:
        own = f"the judge passes {passed} of {counted(raw.n, 'case')}"
    if corrected.value is not None:
        found = f"{phrases.percent(corrected.value)} of this batch is acceptable"
        if not math.isclose(corrected.low, corrected.high):  # some cases have no gold
            found = f"About {found} ({phrases.interval(corrected, share=True)})"
        return f"{found}.{own and f' Uncorrected, {own}.'}"
    if not own:
        return raw.why
    return f"Uncorrected, {own}, its own mistakes included. {corrected.why}"


def _notes(
    report: EstimateReport,
    scored_gold: ScoredGoldSet,
    cases: frozenset[int],
    sample: BatchSample | None,
) -> list[str]:
    gold = scored_gold.gold_set.gold.keys()
    drawn, outside = (sample.drawn, cases - sample.pool) if sample else (frozenset(), frozenset())
    counts = (
        (report["unscored"], "The uncorrected rate leaves out {} with no score."),
        (
            len(outside & gold),
            "The sample skipped {} that already had gold, which is counted directly.",
        ),
        (
            len((drawn | outside) - gold),
            "The interval allows for either verdict on {} without gold.",
        ),
    )
    notes = [text.format(counted(count, "case")) for count, text in counts if count]
    if not report["calibrated"]:
        notes.append("The judge is not calibrated, so the threshold is the rubric's pass line.")
    if sample and not sample.rounds and sample.drawn != cases:
        notes.append("The sample is imported labels, which a lead recorded as drawn at random.")
    return list(filter(None, [*notes, withheld_sentence(report["withheld"])]))
