"""Where a release stands today."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from accounts.models import Project
from goldens.models import Recheck, Release
from metrics.calibration.staleness import changes_since
from metrics.calibration.tuning import tuning_of
from metrics.judge.models import Judge

# To calibrate the same version again would only reuse the scores from before the drift.
AFTER_DRIFT = "Calibrate a new version of the judge, or re-check it once its model is as it was."


def releases_of(project: Project, metric: str) -> QuerySet[Release]:
    return project.releases.filter(metric=metric).defer("archive", "cases").order_by("version")


def drifts_in(project: Project) -> dict[str, datetime]:
    """When a judge was last re-checked, if the last re-check that reached it found drift.

    By hash: another version with the same definition reuses the scores from before the drift.
    """
    concluded = Recheck.objects.filter(
        release__project=project, state__in=(Recheck.State.STEADY, Recheck.State.DRIFTED)
    )
    rows = concluded.order_by("pk").values_list("release__judge__hash", "state", "created_at")
    last = {judge: (state, at) for judge, state, at in rows}
    return {judge: at for judge, (state, at) in last.items() if state == Recheck.State.DRIFTED}


def drifted(judge: Judge) -> list[str]:
    """As a clause, if it has."""
    at = drifts_in(judge.project).get(judge.hash)
    return [f"the judge drifted in its re-check of {at:%Y-%m-%d}"] if at else []


def changes_after(release: Release) -> list[str]:
    """What has happened in the project that the frozen folder cannot know of."""
    changes = changes_since(release.calibration, tuning_of(release.judge))
    return [*changes, *drifted(release.judge), *["a case in it was erased"] * release.withdrawn]


def describe_release(release: Release) -> dict[str, Any]:
    calibration = release.contract["calibration"]
    allowed = timedelta(days=release.contract["max_age_days"])
    good_until = date.fromisoformat(calibration["confirmed_on"]) + allowed
    return {
        "metric": release.metric,
        "version": release.version,
        "judge": f"{release.metric}@{release.contract['metric_version']}",
        "threshold": release.contract["threshold"],
        "verified": calibration["verified"],
        "verdict": calibration["verdict"],
        "baseline_pass_rate": release.contract["baseline_pass_rate"],
        "good_until": good_until,
        "expired": datetime.now(UTC).date() > good_until,
        "withdrawn": release.withdrawn,
        "reason": release.reason,
        "created_at": release.created_at,
    }
