"""Whether a release folder may still gate CI. Used by its test and by `goldsmith gate`."""

import hashlib
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from metrics.judge.engine.hashing import digest

LOCK = "release.lock"
AGAIN = "Export the release again."
ACCEPT = "Verify it, or accept what was measured with `goldsmith release --provisional`."


def file_digest(content: bytes | Iterable[bytes]) -> str:
    """SHA-256 of a file, given whole or as lines. Windows line endings do not change it."""
    hashed = hashlib.sha256()
    for piece in [content] if isinstance(content, bytes) else content:
        hashed.update(piece.replace(b"\r\n", b"\n"))
    return hashed.hexdigest()


def changed_files(folder: Path, locked: Mapping[str, Any]) -> dict[str, str]:
    """By name: "is missing" or "was edited". `locked` is what the lock file holds."""
    if digest(locked["files"]) != locked["sha256"]:
        return {LOCK: "was edited"}
    changed = {}
    for name, entry in locked["files"].items():
        try:
            if file_digest((folder / name).read_bytes()) != entry["sha256"]:
                changed[name] = "was edited"
        except OSError:
            changed[name] = "is missing"
    return changed


def other_deepeval(wanted: str) -> str:
    try:
        installed = version("deepeval")
    except PackageNotFoundError:
        installed = "none"
    if installed == wanted:
        return ""
    return (
        f"The judge was calibrated with DeepEval {wanted}, but the installed one is {installed}. "
        f"Install deepeval=={wanted}, or calibrate again."
    )


def too_old(confirmed_on: str, most: int) -> str:
    age = (datetime.now(UTC).date() - date.fromisoformat(confirmed_on)).days
    if age <= most:
        return ""
    return (
        f"The calibration is too old: {age} days, where the contract allows {most}. Re-check the "
        "judge or calibrate it on new cases, then release again."
    )
