"""A joint release: the releases of several judges, in one folder with one test."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from goldens.models import JointRelease, Release
from goldens.release_folder.joint_folder import shared_files, whole_folder
from goldens.releases.making import archive_of, export_release, make_releases
from goldens.releases.status import describe_release
from goldens.report_types import JointSummary
from goldsmith_core.errors import Refused
from metrics.judge.models import Judge


def release_together(
    judges: Sequence[Judge], actor: User | None, **asked: Any
) -> Release | JointRelease:
    """Each judge gets a release of its own, which its watch and its re-checks use."""
    releases = make_releases(sorted(set(judges), key=lambda judge: judge.slug), actor, **asked)
    return releases[0] if len(releases) == 1 else join(releases, actor)


def join(releases: Sequence[Release], actor: User | None) -> JointRelease:
    project = releases[0].project
    with transaction.atomic():
        lock_project(project)
        if known := joint_release_of(releases):
            return known
        version = project.joint_releases.count() + 1
        contract, archive = shared_files(project, version, releases, map(archive_of, releases))
        made = project.joint_releases.create(
            version=version, contract=contract, archive=archive, actor=actor
        )
        made.releases.set(releases)
        audit.record(project, actor, "made a release", str(made))
    return made


def joint_release_of(releases: Sequence[Release]) -> JointRelease | None:
    """The one that holds just these."""
    holding = releases[0].joint_releases.defer("archive")
    wanted = {release.pk for release in releases}
    return next((j for j in holding if {*j.releases.values_list("pk", flat=True)} == wanted), None)


def find_joint_release(
    project: Project, version: int, judges: Sequence[Judge] = ()
) -> JointRelease:
    found = project.joint_releases.filter(version=version).first()
    if found is None:
        raise Refused(f"{project.slug} has no release {version} of several judges.")
    held = sorted(found.contract["judges"])
    if judges and {judge.slug for judge in judges} != set(held):
        raise Refused(f"Release {version} is of other judges: {', '.join(held)}.")
    return found


def export_joint_release(joint: JointRelease, viewer: User | None) -> bytes:
    archives = {release.metric: export_release(release, viewer) for release in joint.members()}
    return whole_folder(bytes(joint.archive), archives)


def describe_joint_release(joint: JointRelease) -> JointSummary:
    judges = [describe_release(release) for release in joint.members()]
    revoked = [each["metric"] for each in judges if each["revoked"]]
    then = joint.contract["calibration"]
    no_more = f"It no longer holds for {', '.join(revoked)}, and the folder does not show this."
    return {
        "version": joint.version,
        "verified": then["verified"] and not revoked,
        "provisional": then["provisional"],
        "revoked": bool(revoked),
        "verdict": no_more if revoked else then["verdict"],
        "judges": judges,
        "forecast": joint.contract["forecast"],
        "cautions": joint.contract["cautions"],
        "good_until": min(each["good_until"] for each in judges),
        "expired": any(each["expired"] for each in judges),
        "withdrawn": any(each["withdrawn"] for each in judges),
        "created_at": joint.created_at,
    }
