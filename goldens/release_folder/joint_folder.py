"""The folder of a joint release: one test, and under judges/ each judge's own files."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from accounts.models import Project
from goldens.models import Release
from goldens.release_folder import lock
from goldens.release_folder.archive import common_files, packed, unpacked
from goldens.release_folder.forecast import forecast_of_several
from goldens.release_folder.metric_card import cost_of
from goldens.runtime.criteria import JUDGES, criterion_of, sharing_inputs
from goldens.runtime.integrity import LOCK
from metrics.calibration.scored_gold import scored_gold_of

OF_A_JUDGE = ("contract.yaml", "goldens.json", "judge.json", "report.html")


def shared_files(
    project: Project, version: int, releases: Sequence[Release], archives: Iterable[bytes]
) -> tuple[dict[str, Any], bytes]:
    """The contract, and a zip of all but judges/. Neither quotes a case or names a person."""
    criteria, locked = [], dict[str, Any]()
    for release, archive in zip(releases, archives, strict=True):
        own = unpacked(archive, "judge.json", "goldens.json", LOCK)
        criteria.append(
            criterion_of(release.metric, Path(), own["judge.json"], own["goldens.json"])
        )
        entries = json.loads(own[LOCK])["files"]
        locked |= {f"{JUDGES}/{release.metric}/{name}": entries[name] for name in OF_A_JUDGE}
    plans = {each.name: each.plan for each in sharing_inputs(criteria)}
    costs = {release.metric: cost_of(scored_gold_of(release.judge)) for release in releases}
    cautions = (caution for release in releases for caution in release.contract["cautions"])
    contract = {
        "metric_id": project.slug,
        "dataset_version": version,
        "deepeval_api": releases[0].contract["deepeval_api"],
        JUDGES: {release.metric: {"release": release.version} for release in releases},
        "calibration": _standing(releases),
        "forecast": forecast_of_several(plans, costs),
        "cautions": list(dict.fromkeys(cautions)),
    }
    files = common_files(contract, list(plans.values()), {JUDGES: list(plans)})
    files[LOCK] = lock.write(files, of_judges=locked)
    return contract, packed({name: iter([content]) for name, content in files.items()})


def _standing(releases: Sequence[Release]) -> dict[str, Any]:
    calibrations = {release.metric: release.contract["calibration"] for release in releases}
    unproven = [name for name, each in calibrations.items() if not each["verified"]]
    unaccepted = [name for name in unproven if "provisional" not in calibrations[name]]
    verdict = "Every judge met its limits."
    if unaccepted:
        verdict = (
            f"Its test fails, because of judges that are not verified: {', '.join(unaccepted)}."
        )
    elif unproven:
        verdict = f"Provisional: a lead accepted what was measured of {', '.join(unproven)}."
    is_provisional = bool(unproven) and not unaccepted
    return {"verified": not unproven, "provisional": is_provisional, "verdict": verdict}


def whole_folder(shared: bytes, archives: Mapping[str, bytes]) -> bytes:
    files = {name: iter([content]) for name, content in unpacked(shared).items()}
    for metric, archive in archives.items():
        files |= {f"{JUDGES}/{metric}/{name}": _lines(archive, name) for name in OF_A_JUDGE}
    return packed(files)


def _lines(archive: bytes, name: str) -> Iterator[bytes]:
    with zipfile.ZipFile(io.BytesIO(archive)) as opened, opened.open(name) as file:
        yield from file
