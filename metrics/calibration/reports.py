"""The report on a calibration: for the command, the API and the page, and for a release."""

from typing import Any, Literal

from goldsmith_core.plurals import counted
from labeling.models.cases import SPLITS_OF_EVIDENCE
from labeling.models.rubrics import Rubric
from labeling.review.answers import blind_answers
from metrics.agreement.disclosures import disclosure_notes, disclosures
from metrics.calibration.held_out.outlook import outlook
from metrics.calibration.held_out.verdicts import verdict_on
from metrics.calibration.held_out.wording import passed_answers_in_words
from metrics.calibration.models import Calibration, Check, checks_under
from metrics.calibration.report_types import CalibrationReport, CheckSummary
from metrics.calibration.scored_gold import ScoredGoldSet, scored_gold_of
from metrics.calibration.staleness import changes_since
from metrics.calibration.tune.agreement import agreement_report, aimed_in_words
from metrics.calibration.tune.slices import slice_report
from metrics.stats import phrases
from metrics.stats.figures import Figure, plain
from metrics.stats.thresholds import can_choose_threshold
from metrics.stats.verification import level


def calibration_report(calibration: Calibration, scored_gold: ScoredGoldSet) -> CalibrationReport:
    verdict, check = verdict_on(calibration, scored_gold), calibration.held_out
    settled = verdict.state in ("verified", "stale") or verdict.revoked
    holds = not (verdict.changes or verdict.revoked)
    ahead = None if settled else outlook(calibration, scored_gold)
    gold_set = scored_gold.gold_set
    rubric = gold_set.rubric
    used = rubric.project.cases.filter(split__in=SPLITS_OF_EVIDENCE)
    disclosed = disclosures(rubric, blind_answers(rubric, among=used), gold_set.gold, used)
    superseded = [] if check or verdict.changes else _superseded(calibration, scored_gold)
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
        "why": " ".join([verdict.sentence, *superseded, *(ahead["missing"] if ahead else [])]),
        "verdict": verdict.sentence,
        "headline": verdict.headline,
        "passed_answers": passed_answers_in_words(check) if check and holds else "",
        "stale": verdict.changes,
        "superseded": "".join(superseded),
        "limits_raised_from": verdict.raised_from,
        "tune": calibration.tune,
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


def _threshold_from(
    calibration: Calibration, scored_gold: ScoredGoldSet
) -> Literal["hand", "check", "tune", "rubric"]:
    check = calibration.held_out
    if calibration.by_hand:
        return "hand"
    if check and check.chose_threshold and check.meets(calibration.limits):
        return "check"
    return "tune" if can_choose_threshold(scored_gold.to_choose_on) else "rubric"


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


def _superseded(calibration: Calibration, scored_gold: ScoredGoldSet) -> list[str]:
    """Why the judge's last check, if it had one, says nothing of this calibration."""
    checked = Calibration.objects.filter(
        judge__rubric__project=scored_gold.gold_set.rubric.project_id,
        judge__slug=calibration.judge.slug,
        judge__version__lte=calibration.judge.version,
        held_out__isnull=False,
    )
    earlier = checked.order_by("pk").last()
    if earlier is None:
        return []
    then = (
        scored_gold if earlier.judge_id == calibration.judge_id else scored_gold_of(earlier.judge)
    )
    changes = changes_since(earlier, then)
    return [f"The last check no longer applies, because {'; '.join(changes)}."] if changes else []


def _notes(calibration: Calibration, scored_gold: ScoredGoldSet) -> list[str]:
    held_out = calibration.held_out.totals if calibration.held_out else {}
    counts = (
        (calibration.tune["unscored"], "The rates on tune leave out {} with no score."),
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
