"""The report on a calibration: for the command, the API and the page, and for a release."""

import math
from typing import Any, Literal, cast

from goldsmith_core.plurals import counted
from labeling.models.cases import SPLITS_OF_EVIDENCE
from labeling.models.rubrics import Rubric
from labeling.review.answers import blind_answers
from metrics.agreement.disclosures import disclosure_notes, disclosures
from metrics.calibration.held_out.checks import known_check
from metrics.calibration.held_out.outlook import Side, obstacle, outlook
from metrics.calibration.held_out.verdicts import verdict_on
from metrics.calibration.held_out.wording import passed_answers_in_words
from metrics.calibration.models import Calibration, Check, checks_under
from metrics.calibration.report_types import (
    CalibrationReport,
    CheckOutlook,
    CheckSummary,
    RateOutlook,
)
from metrics.calibration.scored_gold import ScoredGoldSet, scored_gold_of
from metrics.calibration.staleness import changes_since
from metrics.judge.models import Judge
from metrics.report.planning.labels_needed import labels_needed_by
from metrics.report.result import JudgeResult
from metrics.report.reviewers.agreement import agreement_report, aimed_in_words
from metrics.report.slices import slice_report
from metrics.stats import phrases
from metrics.stats.confusion import confusion
from metrics.stats.figures import Figure, plain
from metrics.stats.thresholds import choose_threshold
from metrics.stats.verification import level


def calibration_report(calibration: Calibration, scored_gold: ScoredGoldSet) -> CalibrationReport:
    verdict, check = verdict_on(calibration, scored_gold), calibration.held_out
    settled = verdict.state in ("verified", "stale") or verdict.revoked
    holds = not (verdict.changes or verdict.revoked)
    ahead = None if settled else _outlook(calibration, scored_gold)
    gold_set = scored_gold.gold_set
    rubric = gold_set.rubric
    used = rubric.project.cases.filter(split__in=SPLITS_OF_EVIDENCE)
    disclosed = disclosures(rubric, blind_answers(rubric, among=used), gold_set.gold, used)
    superseded = (
        "" if check or verdict.changes else superseded_in_words(calibration.judge, scored_gold)
    )
    return {
        "judge": str(calibration.judge),
        "rubric": str(gold_set.rubric),
        "calibrated_at": calibration.created_at.isoformat(),
        "threshold": calibration.threshold,
        "by_hand": calibration.by_hand,
        "threshold_from": _threshold_from(calibration, scored_gold),
        "limits": calibration.limits,
        "state": verdict.state,
        "verified": verdict.state == "verified",
        "why": " ".join(
            filter(None, [verdict.sentence, superseded, *(ahead["missing"] if ahead else [])])
        ),
        "verdict": verdict.sentence,
        "headline": verdict.headline,
        "passed_answers": passed_answers_in_words(check) if check and holds else "",
        "stale": verdict.changes,
        "superseded": superseded,
        "limits_raised_from": verdict.raised_from,
        "tune": plain(confusion(scored_gold.unaimed, calibration.threshold)),
        "held_out": check.totals if check else None,
        "check": describe_check(check) if check else None,
        "repeated_splits": calibration.repeated_splits,
        "outlook": ahead,
        "disclosed": disclosed,
        "notes": _notes(calibration, scored_gold) + disclosure_notes(disclosed),
    }


def evidence(calibration: Calibration) -> dict[str, Any]:
    """The reports that a release freezes, as JSON. They hold totals, and no case's score."""
    scored_gold = scored_gold_of(calibration.judge)
    threshold = calibration.threshold
    return plain(
        {
            **calibration_report(calibration, scored_gold),
            "slices": slice_report(scored_gold, threshold),
            "agreement": agreement_report(
                scored_gold.gold_set.rubric, scored_gold, threshold=threshold
            ),
        }
    )


def _outlook(calibration: Calibration, scored_gold: ScoredGoldSet) -> CheckOutlook:
    fixed, limits = calibration.threshold if calibration.by_hand else None, calibration.limits
    ahead, needed = outlook(scored_gold, limits, fixed), labels_needed_by(JudgeResult(scored_gold))
    blocked, missing = obstacle(scored_gold), needed.headline * (needed.labels != 0)
    is_open = not (blocked or (calibration.held_out and known_check(scored_gold, fixed, limits)))

    def side(own: Side, share: float) -> RateOutlook:
        more = needed.cases and math.ceil(needed.cases * share)
        lack = {"more_needed": more, "cases_to_label": needed.cases, "missing": missing}
        return cast(RateOutlook, vars(own) | lack)

    return {
        "next_check": ahead.number,
        "level": level(ahead.number),
        "obstacle": blocked,
        "chance_to_pass": ahead.chance if is_open else None,
        "false_pass": side(ahead.false_pass, needed.share.value),
        "false_fail": side(ahead.false_fail, 1 - needed.share.value),
        "forecast": ahead.forecast * is_open,
        "missing": [missing] if missing else [],
    }


def _threshold_from(
    calibration: Calibration, scored_gold: ScoredGoldSet
) -> Literal["hand", "check", "tune", "rubric"]:
    check = calibration.held_out
    if calibration.by_hand:
        return "hand"
    if check and check.chose_threshold and check.meets(calibration.limits):
        return "check"
    is_own = calibration.threshold == calibration.judge.rubric.spec.acceptable_from / 10
    best = choose_threshold(scored_gold.to_choose_on, calibration.limits, otherwise=-1)
    return "rubric" if is_own and best != calibration.threshold else "tune"


def describe_check(check: Check) -> CheckSummary:
    summary: CheckSummary = {
        "number": check.number,
        "level": level(check.number),
        "judge": str(check.judge),
        "threshold": check.threshold,
        "at": check.created_at.isoformat(),
        "batches": [batch["name"] for batch in check.batches],
        "false_pass_bound": check.totals["false_pass_bound"],
        "false_fail_bound": check.totals["false_fail_bound"],
    }
    if check.chose_threshold:
        summary["chose_threshold"] = True
    return summary


def check_history(rubric: Rubric) -> list[CheckSummary]:
    checks = checks_under(rubric).select_related("judge").defer("groups")
    return [describe_check(check) for check in checks]


def superseded_in_words(judge: Judge, scored_gold: ScoredGoldSet) -> str:
    """Why the judge's last check, if it had one, says nothing of it now."""
    checked = Calibration.objects.filter(
        judge__rubric__project=scored_gold.gold_set.rubric.project_id,
        judge__slug=judge.slug,
        judge__version__lte=judge.version,
        held_out__isnull=False,
    )
    earlier = checked.order_by("pk").last()
    if earlier is None:
        return ""
    then = scored_gold if earlier.judge_id == judge.pk else scored_gold_of(earlier.judge)
    changes = changes_since(earlier, then)
    if changes:
        return f"The last check no longer applies, because {'; '.join(changes)}."
    is_earlier = earlier.judge_id != judge.pk
    return f"Version {earlier.judge.version} was checked, and its result stands." * is_earlier


def _notes(calibration: Calibration, scored_gold: ScoredGoldSet) -> list[str]:
    held_out = calibration.held_out.totals if calibration.held_out else {}
    counts = (
        (
            len(set(scored_gold.unaimed_cases) - scored_gold.scores.keys()),
            "The rates on tune leave out {} with no score.",
        ),
        (held_out.get("unscored"), "The check counts {} with no score among the errors."),
        (
            held_out.get("excluded"),
            "The check counts {} that a lead excluded, or that never got gold, against both rates.",
        ),
        (
            len(scored_gold.gold_set.not_random),
            "A check leaves out the gold of {} from neither a whole batch nor a random sample.",
        ),
        (scored_gold.gold_set.seen_copies, "A check leaves out {} whose text was open beforehand."),
    )
    notes = [text.format(counted(count, "case")) for count, text in counts if count]
    notes += filter(None, [aimed_in_words(scored_gold)])
    if splits := calibration.repeated_splits:
        rates = (Figure(**splits[name]) for name in ("false_pass_rate", "false_fail_rate"))
        false_pass, false_fail = (phrases.in_full(rate, share=True) for rate in rates)
        notes.insert(
            0,
            "With no held-out gold, repeated splits of tune estimate the error, and can never "
            f"verify it. False passes: {false_pass.rstrip('.')}. False fails: "
            f"{false_fail.rstrip('.')}.",
        )
    return notes
