"""Whether a release is still verified, and what has changed since it was made."""

from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from django.db.models import QuerySet

from accounts.models import Project
from goldens.models import Recheck, Release
from goldens.report_types import ReleaseSummary
from metrics.calibration.held_out.verdicts import verdict_on
from metrics.calibration.limits import in_words
from metrics.calibration.scored_gold import GoldReader, scored_gold_of
from metrics.judge.models import Judge
from metrics.stats.thresholds import Limits

# To calibrate the same version again would only reuse the scores from before the drift.
AFTER_DRIFT = "Calibrate a new version of the judge, or re-check it once its model is as it was."


def releases_of(project: Project, metric: str) -> QuerySet[Release]:
    return project.releases.filter(metric=metric).defer("archive", "cases").order_by("version")


def drifts_in(project: Project) -> dict[str, datetime]:
    """For each judge whose last completed re-check found drift, the time of that re-check.

    The key is the judge's hash, because versions with the same definition share their scores.
    """
    concluded = Recheck.objects.filter(
        release__project=project, state__in=(Recheck.State.STEADY, Recheck.State.DRIFTED)
    )
    rows = concluded.order_by("pk").values_list("release__judge__hash", "state", "created_at")
    last = {judge: (state, at) for judge, state, at in rows}
    return {judge: at for judge, (state, at) in last.items() if state == Recheck.State.DRIFTED}


def drifted(judge: Judge) -> list[str]:
    """One clause that says when the judge drifted, or an empty list."""
    at = drifts_in(judge.project).get(judge.hash)
    return [f"the judge drifted in its re-check of {at:%Y-%m-%d}"] if at else []


class ReleaseStatus(NamedTuple):
    """What has happened in the project since a release was made, as clauses for a sentence."""

    changes: list[str]
    revoked: str  # why a verified or provisional release no longer holds; also one of the changes


def makes_a_claim(release: Release) -> bool:
    """Whether it was verified or provisional when it was made."""
    calibration = release.contract["calibration"]
    return bool(calibration["verified"] or "provisional" in calibration)


def release_status(release: Release, read_gold: GoldReader = scored_gold_of) -> ReleaseStatus:
    verdict = verdict_on(release.calibration, read_gold(release.judge))
    erased = "a case in it was erased" if release.withdrawn else ""
    then, revoked, checked = release.contract["calibration"], verdict.revoked, ""
    if "provisional" in then:
        revoked = revoked if verdict.refutation else ""
        erased = erased and "a case or a name in it was erased"
        later = release.judge.checks.filter(created_at__gt=release.created_at)
        checked = "a held-out check has measured the judge" * later.exists()
    # One that was made after a refutation says so itself. The figures follow the colon.
    is_news = revoked.partition(":")[0] not in then["verdict"]
    changes = [revoked * is_news, *verdict.changes, checked, *drifted(release.judge), erased]
    revoked = revoked if makes_a_claim(release) else ""
    return ReleaseStatus(list(dict.fromkeys(filter(None, changes))), revoked)


def describe_release(release: Release, status: ReleaseStatus | None = None) -> ReleaseSummary:
    """Pass `status` if you have it already: working it out reads all the gold."""
    calibration = release.contract["calibration"]
    revoked = (status or release_status(release)).revoked if makes_a_claim(release) else ""
    no_more = f"Verified no more for limits of {in_words(Limits(**calibration['limits']))}"
    if "provisional" in calibration:
        no_more = "What was accepted holds no more"
    no_more += f": {revoked}. Release again, so that the gate in CI knows it too."
    allowed = timedelta(days=release.contract["max_age_days"])
    good_until = date.fromisoformat(calibration["confirmed_on"]) + allowed
    return {
        "metric": release.metric,
        "version": release.version,
        "judge": f"{release.metric}@{release.contract['metric_version']}",
        "judge_version": release.contract["metric_version"],
        "threshold": release.contract["threshold"],
        "verified": calibration["verified"] and not revoked,
        "provisional": "provisional" in calibration,
        "revoked": bool(revoked),
        "verdict": no_more if revoked else calibration["verdict"],
        "baseline_pass_rate": release.contract["baseline_pass_rate"],
        "forecast": release.contract.get("forecast", []),
        "cautions": release.contract.get("cautions", []),
        "good_until": good_until,
        "expired": datetime.now(UTC).date() > good_until,
        "withdrawn": release.withdrawn,
        "reason": release.reason,
        "created_at": release.created_at,
    }
