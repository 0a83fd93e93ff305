"""What is on record of each judge's calibration."""

from django.db.models import Max, QuerySet

from accounts.models import Project
from metrics.calibration.held_out.verdicts import bounds_in_words
from metrics.calibration.limits import in_words
from metrics.calibration.models import Calibration
from metrics.calibration.report_types import JudgeCalibration, RecordedCalibration
from metrics.judge.judges import latest_judges
from metrics.judge.models import Judge


def judge_rows(project: Project) -> list[JudgeCalibration]:
    """Each judge's last version, and the earlier ones that were calibrated, with what is on record.

    It reads no gold, so it does not say whether a calibration is stale.
    """
    current = {each.judge_id: each for each in _current_calibrations(project)}
    judges = {*latest_judges(project), *(each.judge for each in current.values())}
    return [
        {
            "id": judge.slug,
            "judge": str(judge),
            "rubric": str(judge.rubric),
            "calibration": _on_record(current[judge.pk]) if judge.pk in current else None,
        }
        for judge in sorted(judges, key=lambda judge: (judge.slug, -judge.version))
    ]


def calibrated_versions(judge: Judge) -> list[Judge]:
    """The versions of this judge that have a calibration, the newest first."""
    versions = judge.project.judges.filter(slug=judge.slug, calibrations__isnull=False)
    return list(versions.distinct().order_by("-version"))


def _current_calibrations(project: Project) -> QuerySet[Calibration]:
    own = Calibration.objects.filter(judge__project=project)
    last = own.filter(pk__in=own.values("judge").annotate(last=Max("pk")).values("last"))
    return last.select_related("held_out", "judge__rubric").defer("inputs", "held_out__groups")


def _on_record(calibration: Calibration) -> RecordedCalibration:
    check, limits = calibration.held_out, calibration.limits
    met = check.meets(limits) if check else None
    finding = f"Threshold {calibration.threshold:g} has had no held-out check."
    if check:
        outcome = "met" if met else "missed"
        finding = (
            f"The check {outcome} limits of {in_words(limits)}: {bounds_in_words(check, limits)}."
        )
    return {
        "threshold": calibration.threshold,
        "at": calibration.created_at,
        "met_limits": met,
        "finding": finding,
    }
