"""What must be true of releases."""

import json
import zipfile
import zlib
from collections.abc import Iterator

from goldens import lock
from goldens.folder import unpacked
from goldens.models import Release


def problems() -> Iterator[str]:
    for release in Release.objects.filter(withdrawn=False).iterator(1):
        if not _is_whole(bytes(release.archive)):
            yield f"{release.project.slug}: the stored folder of {release} is damaged"


def _is_whole(archive: bytes) -> bool:
    try:
        files = unpacked(archive)
        locked = json.loads(files[lock.NAME])["files"]
        return all(lock.file_digest(files[name]) == locked[name]["sha256"] for name in locked)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError):
        return False
