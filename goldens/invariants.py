"""What must be true of releases and watches."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from goldens.batches.watch.alarms import find_alarms, mark_of_alarms
from goldens.batches.watch.figures import WatchedBatches
from goldens.batches.watch.switching import last_release
from goldens.models import JointRelease, Release, Watch
from goldens.release_folder.joint_folder import whole_folder
from goldens.runtime.integrity import LOCK, file_digest

DAMAGED = (zipfile.BadZipFile, zlib.error, KeyError, ValueError)


def problems() -> Iterator[str]:
    for release in Release.objects.filter(withdrawn=False).iterator(1):
        if not _is_whole(release.whole_archive()):
            yield f"{release.project.slug}: the stored folder of {release} is damaged"
    for joint in JointRelease.objects.exclude(releases__withdrawn=True).iterator(1):
        if not _is_whole_with_its_judges(joint):
            yield f"{joint.project.slug}: the stored folder of {joint} is damaged"
    for watch in Watch.objects.select_related("project"):
        slug = watch.project.slug
        for what in _wrong_in(watch):
            yield (
                f"{slug}: the watch of {watch.metric} has stored wrong {what}. To renew them: "
                f"goldsmith watch on {slug} --judge {watch.metric}"
            )


def _wrong_in(watch: Watch) -> Iterator[str]:
    """Whatever the next update will renew anyway is not wrong."""
    for row, figures in WatchedBatches(watch).recomputed():
        if not _agree(row.figures, figures):
            yield f"figures for {row.batch}"
    release = last_release(watch.project, watch.metric)
    if watch.mark == mark_of_alarms(watch, release):
        kinds = [alarm.kind for alarm in find_alarms(watch, release)]
        if kinds != [alarm["kind"] for alarm in watch.alarms]:
            yield "alarms"


def _agree(stored: Any, found: Any) -> bool:
    """In their numbers. Wording, and a float's last digits, may differ between versions."""
    if isinstance(found, dict):
        return isinstance(stored, dict) and all(_agree(stored.get(k), v) for k, v in found.items())
    if isinstance(found, float):
        return isinstance(stored, int | float) and math.isclose(stored, found, abs_tol=1e-6)
    return isinstance(found, str) or stored == found


def _is_whole_with_its_judges(joint: JointRelease) -> bool:
    archives = {release.metric: release.whole_archive() for release in joint.members()}
    try:
        return _is_whole(whole_folder(bytes(joint.archive), archives))
    except DAMAGED:
        return False


def _is_whole(archive: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            locked = json.loads(files.read(LOCK))["files"]
            return all(file_digest(files.open(n)) == locked[n]["sha256"] for n in locked)
    except DAMAGED:
        return False
