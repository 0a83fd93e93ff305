"""What differs between two releases of a metric."""

import json
from typing import Any

from accounts.models import User
from goldens.models import Release
from goldens.release_folder.archive import unpacked
from goldens.releases.making import archive_of
from goldens.report_types import GoldChange, ReleaseDiff, ThresholdChange
from goldsmith_core.plurals import counted
from labeling.review.exposure import expose
from metrics.judge.judges import changes_between

TERMS = {
    "application_version": "the application's version",
    "baseline": "the baseline",
    "max_age_days": "the age allowed",
    "on_judge_error": "what a judge's error does",
    "must_pass": "the must-pass cases",
    "merge_gate": "the merge-gate subset",
    "merge_size": "the size of the merge-gate subset",
}


def difference(old: Release, new: Release, viewer: User | None) -> ReleaseDiff:
    was, now = _gold(old), _gold(new)
    changed: list[GoldChange] = [
        {"case": name, "from": was[name], "to": now[name]}
        for name in now
        if name in was and was[name] != now[name]
    ]
    for release, gold in ((old, was), (new, now)):
        ids = dict(zip(gold, release.cases, strict=True))
        expose(viewer, release.judge.rubric, [ids[row["case"]] for row in changed])
    thresholds: ThresholdChange = {
        "from": old.contract["threshold"],
        "to": new.contract["threshold"],
    }
    found: ReleaseDiff = {
        "from": old.version,
        "to": new.version,
        "cases_added": [name for name in now if name not in was],
        "cases_removed": [name for name in was if name not in now],
        "gold_changed": changed,
        "judge_changed": changes_between(old.judge, new.judge),
        "threshold_changed": thresholds if len(set(thresholds.values())) > 1 else None,
        "terms_changed": [name for name in new.terms if old.terms.get(name) != new.terms[name]],
        "summary": "",
    }
    return {**found, "summary": _summary(found)}


def _gold(release: Release) -> dict[str, str]:
    goldens = json.loads(unpacked(archive_of(release), "goldens.json")["goldens.json"])
    gold = {golden["name"]: golden["additional_metadata"]["gold"] for golden in goldens}
    return {name: f"{each['band'] or 'no band'} ({each['verdict']})" for name, each in gold.items()}


def _summary(found: ReleaseDiff) -> str:
    moved = found["threshold_changed"]
    terms = " and ".join(TERMS[name] for name in found["terms_changed"])
    clauses: list[Any] = [
        found["cases_added"] and f"{counted(len(found['cases_added']), 'case')} added",
        found["cases_removed"] and f"{counted(len(found['cases_removed']), 'case')} removed",
        found["gold_changed"]
        and f"verdicts changed on {counted(len(found['gold_changed']), 'case')}",
        found["judge_changed"] and f"the judge's {' and '.join(found['judge_changed'])} changed",
        moved and f"the threshold moved from {moved['from']:g} to {moved['to']:g}",
        terms and f"{terms} changed",
    ]
    said = "; ".join(filter(None, clauses)) or "the same cases, verdicts, judge and threshold"
    return f"From release {found['from']} to {found['to']}: {said}."
