"""Whether a release folder may still gate CI. It needs no database, no Django and no network."""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from goldens.release_folder import lock

if TYPE_CHECKING:  # the gate starts without loading NumPy or SciPy
    from goldens.report_types import Contract

UNREADABLE = (
    OSError,
    ValueError,
    TypeError,
    KeyError,
    AttributeError,
    RecursionError,
    yaml.YAMLError,
)
AGAIN = "Export the release again."


@dataclass
class GateResult:
    problems: list[str]
    contract: "Contract | None" = None  # None if contract.yaml is missing or was edited


def gate(folder: Path, *, allow_unverified: bool = False) -> GateResult:
    try:
        locked = json.loads((folder / lock.NAME).read_bytes())
        if locked["format"] > lock.FORMAT:
            return GateResult([f"{folder} is from a later Goldsmith. Upgrade this one."])
        if lock.digest(locked["files"]) != locked["sha256"]:
            raise ValueError
    except (FileNotFoundError, NotADirectoryError):
        return GateResult([f"{folder} is not a release: it has no {lock.NAME}."])
    except UNREADABLE:
        return GateResult([f"{lock.NAME} was edited. {AGAIN}"])
    edits = {name: _edit(folder, name, entry) for name, entry in locked["files"].items()}
    problems = [f"{edit} {AGAIN}" for edit in edits.values() if edit]
    if edits["contract.yaml"]:
        return GateResult(problems)
    contract = yaml.safe_load((folder / "contract.yaml").read_bytes())
    others = [
        _other_deepeval(contract),
        _too_old(contract),
        _unverified(contract, allow_unverified),
    ]
    return GateResult([*problems, *filter(None, others)], contract)


def _edit(folder: Path, name: str, entry: dict[str, Any]) -> str:
    try:
        content = (folder / name).read_bytes()
    except OSError:
        return f"{name} is missing."
    if lock.file_digest(content) == entry["sha256"]:
        return ""
    try:
        now = lock.part_digests(name, content)
    except UNREADABLE:
        return f"{name} was edited, and can no longer be read."
    then = entry["parts"]
    changed = sorted(part for part in then.keys() | now.keys() if then.get(part) != now.get(part))
    return f"{name} was edited{': ' if changed else ''}{', '.join(changed[:10])}."


def _other_deepeval(contract: "Contract") -> str:
    try:
        installed = version("deepeval")
    except PackageNotFoundError:
        installed = "none"
    if installed == (wanted := contract["deepeval_api"]):
        return ""
    return (
        f"The judge was calibrated with DeepEval {wanted}, but the installed one is {installed}. "
        f"Install deepeval=={wanted}, or calibrate again."
    )


def _too_old(contract: "Contract") -> str:
    last = date.fromisoformat(contract["calibration"]["confirmed_on"])
    age, most = (datetime.now(UTC).date() - last).days, contract["max_age_days"]
    if age <= most:
        return ""
    return (
        f"The calibration is too old: {age} days, where the contract allows {most}. Re-check the "
        "judge or calibrate it on new cases, then release again."
    )


def _unverified(contract: "Contract", allowed: bool) -> str:
    if contract["calibration"]["verified"] or allowed:
        return ""
    return "The calibration was not verified. Verify it, or accept that with --allow-unverified."
