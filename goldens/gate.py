"""Whether a release folder may still gate CI. It needs no database, no Django and no network."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from goldens.release_folder import lock
from goldens.runtime.integrity import ACCEPT, AGAIN, LOCK, changed_files, other_deepeval, too_old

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


@dataclass
class GateResult:
    problems: list[str]
    contract: "Contract | None" = None  # None if contract.yaml is missing or was edited
    judges: "dict[str, Contract]" = field(default_factory=dict)  # in a release of several


def gate(folder: Path, *, allow_unverified: bool = False) -> GateResult:
    try:
        locked = json.loads((folder / LOCK).read_bytes())
        if locked["format"] > lock.FORMAT:
            return GateResult([f"{folder} is from a later Goldsmith. Upgrade this one."])
        changed = changed_files(folder, locked)
    except (FileNotFoundError, NotADirectoryError):
        return GateResult([f"{folder} is not a release: it has no {LOCK}."])
    except UNREADABLE:
        return GateResult([f"{LOCK} was edited. {AGAIN}"])
    problems = [
        f"{name} {how}{_parts(folder / name, locked['files'].get(name))}. {AGAIN}"
        for name, how in changed.items()
    ]
    if any(Path(name).name in (LOCK, "contract.yaml") for name in changed):
        return GateResult(problems)
    contract = _contract_in(folder)
    judges = {name: _contract_in(folder / "judges" / name) for name in contract.get("judges", ())}
    problems += filter(None, [other_deepeval(contract["deepeval_api"])])
    for name, own in (judges or {"": contract}).items():
        found = [
            too_old(own["calibration"]["confirmed_on"], own["max_age_days"]),
            "" if allow_unverified else _unverified(own),
        ]
        problems += [f"{name}: {each}" if name else each for each in found if each]
    return GateResult(problems, contract, judges)


def _contract_in(folder: Path) -> Any:
    return yaml.safe_load((folder / "contract.yaml").read_bytes())


def _parts(file: Path, entry: dict[str, Any] | None) -> str:
    """Which parts of a changed file differ, as the end of a sentence."""
    if entry is None or not file.is_file():
        return ""
    try:
        now = lock.part_digests(file.name, file.read_bytes())
    except UNREADABLE:
        return ", and can no longer be read"
    then = entry["parts"]
    changed = sorted(part for part in then.keys() | now.keys() if then.get(part) != now.get(part))
    return f": {', '.join(changed[:10])}" if changed else ""


def _unverified(contract: "Contract") -> str:
    calibration = contract["calibration"]
    if calibration["verified"] or "provisional" in calibration:
        return ""
    if "refuted" in calibration:
        return "The calibration is not verified: later labels refute the judge. Change it."
    return f"The calibration was not verified. {ACCEPT}"
