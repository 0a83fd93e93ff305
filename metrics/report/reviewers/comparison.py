"""A judge against the reviewers and against gold, on `tune`."""

import numpy as np

from metrics.agreement.rubric_labels import RubricLabels
from metrics.calibration.report_types import (
    BandConfusion,
    Correlations,
    JudgeAgainstGold,
    JudgeAgreement,
)
from metrics.calibration.scored_gold import ScoredGoldSet, threshold_rows
from metrics.report.result import JudgeResult
from metrics.report.reviewers import wording as findings
from metrics.stats import correlation as corr
from metrics.stats.groups import Floats, Ints
from metrics.stats.raters.labels import LabelArrays
from metrics.stats.raters.substitution import alt_test, leave_one_out
from metrics.stats.thresholds import DECIMALS, band_positions, passes


def judge_report(
    scored_gold: ScoredGoldSet, labelled: RubricLabels, epsilon: float, threshold: float | None
) -> JudgeAgreement:
    gold_set, spec = scored_gold.gold_set, scored_gold.gold_set.rubric.spec
    result = JudgeResult(scored_gold, threshold)
    threshold = result.threshold
    with_gold = gold_set.gold if gold_set.tune_name == "tune" else gold_set.tune
    labelled_cases = {*labelled.labels.case.tolist(), *with_gold}
    compared = {c for c in labelled_cases & gold_set.in_tune if c not in gold_set.hidden}
    compared -= gold_set.aimed
    scored = compared & scored_gold.scores.keys()
    labels = labelled.labels.where(np.isin(labelled.labels.case, list(scored)))
    paired = labels.paired()
    scores = _scores_for(paired.case, scored_gold)
    bands = band_positions(scores, _first_scores(scored_gold))
    on_verdict = leave_one_out(
        paired.verdicts(spec.pass_line), passes(scores, threshold).astype(np.int64)
    )
    against_gold, test = _against_gold(result), alt_test(paired, bands, epsilon)
    return {
        "id": str(scored_gold.judge),
        "cases": len(scored),
        "unscored": len(compared - scored),
        "withheld": gold_set.hidden.count(labelled_cases),
        **_correlations(labels, scored_gold),
        **against_gold,
        "alt_test": test,
        "alt_test_finding": findings.as_a_substitute(test, against_gold["strength"]),
        "leave_one_out": {
            "bands": leave_one_out(paired, bands),
            "verdict": on_verdict,
            "finding": findings.as_a_reviewer(on_verdict, against_gold["confusion"]),
        },
        "band_confusion": _band_confusion(scored_gold),
    }


def _against_gold(result: JudgeResult) -> JudgeAgainstGold:
    scored = result.scored_gold.unaimed.scored()
    strength, assessment = findings.strength(result)
    said = [result.finding, *result.ranges, result.not_counted, result.offer]
    return {
        "auc": corr.auc(scored.scores, scored.acceptable, scored.groups),
        "strength": strength,
        "assessment": assessment,
        "threshold": result.threshold,
        "finding": " ".join(filter(None, said)) if len(scored.scores) else "",
        "flattery": result.flattery,
        "confusion": result.counts,
        "thresholds": threshold_rows(scored),
    }


def _scores_for(case_ids: Ints, scored_gold: ScoredGoldSet) -> Floats:
    return np.array([scored_gold.scores[case_id] for case_id in case_ids.tolist()], dtype=float)


def _first_scores(scored_gold: ScoredGoldSet) -> list[int]:
    return [band.scores[0] for band in scored_gold.gold_set.rubric.spec.bands]


def _correlations(labels: LabelArrays, scored_gold: ScoredGoldSet) -> Correlations:
    counts, groups, _ = labels.tally()
    humans = counts @ np.arange(labels.bands) / counts.sum(1)
    # Rounded as a threshold rounds them, so that floating point cannot break a tie.
    scores = _scores_for(np.unique(labels.case), scored_gold).round(DECIMALS)
    return {
        "spearman": corr.correlation(corr.spearman, scores, humans, groups),
        "kendall": corr.correlation(corr.kendall, scores, humans, groups),
        "pearson": corr.correlation(corr.pearson, scores, humans, groups),
        "spearman_by_group": corr.correlation_by_group(corr.spearman, scores, humans, groups),
        "kendall_by_group": corr.correlation_by_group(corr.kendall, scores, humans, groups),
    }


def _band_confusion(scored_gold: ScoredGoldSet) -> BandConfusion:
    """A row for each gold band and a column for each of the judge's."""
    gold_set = scored_gold.gold_set
    scored = [case_id for case_id in scored_gold.unaimed_cases if case_id in scored_gold.scores]
    banded = [case_id for case_id in scored if gold_set.gold[case_id].band is not None]
    names = [band.name for band in gold_set.rubric.spec.bands]
    gold = np.array([gold_set.gold[case_id].band for case_id in banded], dtype=np.int64)
    judge = band_positions(
        gold_set.judged(banded, scored_gold.scores).scores, _first_scores(scored_gold)
    )
    counts = np.bincount(gold * len(names) + judge, minlength=len(names) ** 2)
    return {
        "bands": names,
        "counts": counts.reshape(len(names), -1).tolist(),
        "without_band": len(scored) - len(banded),
    }
