"""Where each judge's calibration stands: for the list of judges, and for the home page."""

from typing import Any

from django.db.models import Max

from accounts.models import Project
from labeling import tallies
from metrics.calibration.limits import in_words
from metrics.calibration.models import Calibration
from metrics.calibration.staleness import changes_of_version
from metrics.calibration.tuning import tuning_of
from metrics.calibration.verdicts import bounds_in_words, meets_limits, verdict_on
from metrics.judge.judges import latest_judges

MOST_REREAD = 10_000  # cases whose gold the home page reads, to see whether a check still holds


def judge_rows(project: Project) -> list[dict[str, Any]]:
    """What is on record for each judge. Whether it still holds takes all the gold to say."""
    own = Calibration.objects.filter(judge__project=project)
    last = own.filter(pk__in=own.values("judge").annotate(last=Max("pk")).values("last"))
    light = last.select_related("held_out").defer("basis", "held_out__groups")
    current = {calibration.judge_id: calibration for calibration in light}
    return [
        {"id": judge.slug, "judge": str(judge), "rubric": str(judge.rubric)}
        | {"calibration": _on_record(current[judge.pk]) if judge.pk in current else None}
        for judge in latest_judges(project)
    ]


def summary(project: Project) -> dict[str, Any] | None:
    """The project's last calibration. `passed` is false if its check is known not to hold."""
    last = Calibration.objects.filter(judge__project=project).order_by("pk").defer("basis").last()
    if last is None:
        return None
    recorded = _on_record(last)
    passed, sentence = bool(recorded["met_limits"]), recorded["finding"]
    if passed and tallies.some(project.pk, [tallies.CASES]).total() > MOST_REREAD:
        if changes := changes_of_version(last):
            passed, sentence = False, f"The calibration is stale, because {'; '.join(changes)}."
        else:
            sentence += " The judge's calibration page says whether that still holds."
    elif passed:
        verdict = verdict_on(last, tuning_of(last.judge))
        passed, sentence = verdict.state == "verified", verdict.sentence
    return {"checked": last.held_out is not None, "passed": passed, "finding": sentence}


def _on_record(calibration: Calibration) -> dict[str, Any]:
    check, limits = calibration.held_out, calibration.limits
    met = check and meets_limits(check, limits)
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
