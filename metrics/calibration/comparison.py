"""A judge against the reviewers and against gold, on `tune`."""

from typing import Any

import numpy as np

from metrics.agreement.labelled import Labelled
from metrics.calibration import findings
from metrics.calibration.calibrations import current_calibration, threshold_of
from metrics.calibration.limits import check_share, limits_for, limits_of
from metrics.calibration.tuning import Tuning, threshold_rows
from metrics.stats import correlation as corr
from metrics.stats.confusion import confusion
from metrics.stats.figures import Figure
from metrics.stats.groups import Floats, Ints
from metrics.stats.labels import Labels
from metrics.stats.substitution import alt_test, leave_one_out
from metrics.stats.thresholds import DECIMALS, band_positions, passes


def judge_report(
    tuning: Tuning, labelled: Labelled, epsilon: float, threshold: float | None
) -> dict[str, Any]:
    standard, spec = tuning.standard, tuning.standard.rubric.spec
    threshold = shown_threshold(tuning, threshold)
    labelled_cases = {*labelled.labels.case.tolist(), *standard.gold}
    compared = {c for c in labelled_cases & standard.in_tune if c not in standard.hidden}
    scored = compared & tuning.scores.keys()
    labels = labelled.labels.where(np.isin(labelled.labels.case, list(scored)))
    paired = labels.paired()
    scores = _scores_for(paired.case, tuning)
    bands = band_positions(scores, _first_scores(tuning))
    on_verdict = leave_one_out(
        paired.verdicts(spec.pass_line), passes(scores, threshold).astype(np.int64)
    )
    against_gold, test = at_threshold(tuning, threshold), alt_test(paired, bands, epsilon)
    return {
        "id": str(tuning.judge),
        "cases": len(scored),
        "unscored": len(compared - scored),
        "withheld": standard.hidden.count(labelled_cases),
        **_correlations(labels, tuning),
        **against_gold,
        "alt_test": test,
        "alt_test_finding": findings.as_a_substitute(test, against_gold["strength"]),
        "leave_one_out": {
            "bands": leave_one_out(paired, bands),
            "verdict": on_verdict,
            "finding": findings.as_a_reviewer(on_verdict, against_gold["confusion"]),
        },
        "band_confusion": _band_confusion(tuning),
    }


def shown_threshold(tuning: Tuning, asked: float | None) -> float:
    """The one asked for, the calibrated one, or else the one that a calibration would choose."""
    if asked is not None:
        check_share("The threshold", asked)
        return asked
    if current_calibration(tuning.judge) or not tuning.has_scores:
        return threshold_of(tuning.judge)
    return tuning.best_threshold(limits_for(tuning.standard.rubric))


def at_threshold(tuning: Tuning, threshold: float) -> dict[str, Any]:
    """The judge against gold at one threshold, and at all the others."""
    scored, counts = tuning.judged.scored(), confusion(tuning.judged, threshold)
    auc = corr.auc(scored.scores, scored.acceptable, scored.groups)
    limits = limits_of(tuning.judge)
    strength, assessment = findings.strength(tuning, limits, auc)
    return {
        "auc": auc,
        "strength": strength,
        "assessment": assessment,
        "threshold": threshold,
        "finding": findings.errors_in_words(counts, threshold),
        "flattery": findings.flattery(tuning, limits),
        "confusion": counts,
        "thresholds": threshold_rows(tuning.judged),
    }


def _scores_for(case_ids: Ints, tuning: Tuning) -> Floats:
    return np.array([tuning.scores[case_id] for case_id in case_ids.tolist()], dtype=float)


def _first_scores(tuning: Tuning) -> list[int]:
    return [band.scores[0] for band in tuning.standard.rubric.spec.bands]


def _correlations(labels: Labels, tuning: Tuning) -> dict[str, Figure]:
    counts, groups, _ = labels.tally()
    humans = counts @ np.arange(labels.bands) / counts.sum(1)
    # Rounded as a threshold rounds them, so that floating point cannot break a tie.
    scores = _scores_for(np.unique(labels.case), tuning).round(DECIMALS)
    return {
        "spearman": corr.correlation(corr.spearman, scores, humans, groups),
        "kendall": corr.correlation(corr.kendall, scores, humans, groups),
        "pearson": corr.correlation(corr.pearson, scores, humans, groups),
        "spearman_by_group": corr.correlation_by_group(corr.spearman, scores, humans, groups),
        "kendall_by_group": corr.correlation_by_group(corr.kendall, scores, humans, groups),
    }


def _band_confusion(tuning: Tuning) -> dict[str, Any]:
    """A row for each gold band and a column for each of the judge's."""
    standard = tuning.standard
    scored = [case_id for case_id in standard.tune if case_id in tuning.scores]
    banded = [case_id for case_id in scored if standard.gold[case_id].band is not None]
    names = [band.name for band in standard.rubric.spec.bands]
    gold = np.array([standard.gold[case_id].band for case_id in banded], dtype=np.int64)
    judge = band_positions(standard.judged(banded, tuning.scores).scores, _first_scores(tuning))
    counts = np.bincount(gold * len(names) + judge, minlength=len(names) ** 2)
    return {
        "bands": names,
        "counts": counts.reshape(len(names), -1).tolist(),
        "without_band": len(scored) - len(banded),
    }
