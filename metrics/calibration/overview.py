"""Where each judge's calibration stands: for the list of judges, and for the home page."""

from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Max, QuerySet

from accounts.models import Project
from metrics.calibration.held_out.verdicts import bounds_in_words, verdict_on
from metrics.calibration.limits import in_words
from metrics.calibration.models import Calibration
from metrics.calibration.report_types import JudgeCalibration, RecordedCalibration
from metrics.calibration.scored_gold import GoldReader, scored_gold_of
from metrics.calibration.staleness import changes_of_version
from metrics.judge.judges import latest_judges
from metrics.judge.models import Judge


@dataclass(frozen=True)
class Summary:
    judge: str
    # "unread": its check met the limits, but the gold was not read to see if that still holds.
    state: Literal["unchecked", "not-verified", "refuted", "unread", "verified"]
    finding: str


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


def summary(project: Project, read_gold: GoldReader | None = scored_gold_of) -> Summary | None:
    """The project's last calibration, or else an earlier one that is still verified.

    Without `read_gold` it is quick, but cannot tell whether a passed check still holds.
    """
    current = list(_current_calibrations(project).order_by("-pk"))
    if not current:
        return None
    last = _summary(current[0], read_gold)
    passed = next((c for c in current if c.held_out and c.held_out.meets(c.limits)), None)
    if passed is None or passed == current[0]:
        return last
    earlier = _summary(passed, read_gold)
    return earlier if earlier.state in ("verified", "unread") else last


def _current_calibrations(project: Project) -> QuerySet[Calibration]:
    own = Calibration.objects.filter(judge__project=project)
    last = own.filter(pk__in=own.values("judge").annotate(last=Max("pk")).values("last"))
    return last.select_related("held_out", "judge__rubric").defer("inputs", "held_out__groups")


def _summary(calibration: Calibration, read_gold: GoldReader | None) -> Summary:
    judge, recorded = calibration.judge, _on_record(calibration)
    if not recorded["met_limits"]:
        state: Any = "not-verified" if calibration.held_out else "unchecked"
        return Summary(str(judge), state, recorded["finding"])
    if read_gold:
        verdict = verdict_on(calibration, read_gold(judge))
        state = verdict.state if verdict.state in ("verified", "refuted") else "not-verified"
        return Summary(str(judge), state, verdict.sentence)
    if changes := changes_of_version(calibration):
        stale = f"The calibration is stale, because {'; '.join(changes)}."
        return Summary(str(judge), "not-verified", stale)
    checked = f"It was checked on {calibration.created_at:%Y-%m-%d}."
    return Summary(str(judge), "unread", f"{checked} Its page says whether that still holds.")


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
