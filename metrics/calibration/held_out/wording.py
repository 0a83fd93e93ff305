"""What a check's verdict rests on, and what else the check has shown, in sentences."""

from goldsmith_core.plurals import counted
from metrics.agreement.report import agreement_in_words
from metrics.agreement.rubric_labels import rubric_labels_of
from metrics.calibration.gold_set import GoldSet
from metrics.calibration.models import Calibration, Check
from metrics.stats import phrases
from metrics.stats.figures import Figure


def choice_in_words(calibration: Calibration, check: Check) -> str:
    if not check.chose_threshold:
        return ""
    stated = check.stated(calibration.limits)
    if stated.met_limits:
        return "The check chose the threshold, so it proves no tighter bounds."
    which = "No threshold could be shown to keep false fails under their limit."
    if stated.false_fail_proven:
        which = f"Threshold {check.threshold:g} is the strictest within the false-fail limit."
    if calibration.threshold == check.threshold:
        return which
    return f"{which} The threshold in use stays {calibration.threshold:g}."


def single_labels_in_words(calibration: Calibration, gold_set: GoldSet) -> str:
    checked = [gold_set.gold[c] for c in calibration.inputs["held_out"] if c in gold_set.gold]
    if not (single := sum(gold.settled == "single" for gold in checked)):
        return ""
    agreement = agreement_in_words(rubric_labels_of(gold_set.rubric), gold_set.rubric.spec)
    return (
        f"It rests on single labels for {single:,} of {counted(len(checked), 'case')}, so a bad "
        f"answer that the reviewer missed is not counted. {agreement}"
    )


def passed_answers_in_words(check: Check) -> str:
    """It depends on how good the application is, so it is never part of "verified"."""
    totals = check.totals
    if "bad_among_passed_bound" not in totals:
        return ""
    passed, bad = totals["true_pass"] + totals["false_pass"], totals["false_pass"]
    if not passed:
        return f"At threshold {check.threshold:g} the judge passes no held-out answer."
    good, share = totals["true_pass"] + totals["false_fail"], Figure(**totals["bad_share"])
    all_bad = bad + totals["true_fail"]
    bound = phrases.small_bound(totals["bad_among_passed_bound"])
    return (
        f"Of the {counted(passed, 'held-out answer')} that the judge passes at threshold "
        f"{check.threshold:g}, {bad:,} {'is' if bad == 1 else 'are'} bad: at most {bound} in 100. "
        f"With no judge, {all_bad:,} of {good + all_bad:,} are bad "
        f"({phrases.interval(share, share=True)}). In return it fails {totals['false_fail']:,} of "
        f"{counted(good, 'good answer')}. This holds only while the application stays about as "
        "good."
    )
