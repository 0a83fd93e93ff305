"""What must be true of releases."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator

from goldens.models import Release
from goldens.runtime.integrity import LOCK, file_digest


def problems() -> Iterator[str]:
    for release in Release.objects.filter(withdrawn=False).iterator(1):
        if not _is_whole(release.whole_archive()):
            yield f"{release.project.slug}: the stored folder of {release} is damaged"


def _is_whole(archive: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            locked = json.loads(files.read(LOCK))["files"]
            return all(file_digest(files.open(n)) == locked[n]["sha256"] for n in locked)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError):
        return False
