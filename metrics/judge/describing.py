"""Judges as plain values, and the difference between two."""

import difflib
from typing import Any

import yaml

from goldsmith_core.errors import Refused
from metrics.judge.definitions import outdated
from metrics.judge.judges import find_judge
from metrics.judge.models import Judge


def name_judge(judge: Judge) -> dict[str, Any]:
    return {
        "id": judge.slug,
        "version": judge.version,
        "reference": str(judge),
        "hash": judge.hash,
        "kind": judge.kind,
        "kind_name": judge.get_kind_display(),
        "rubric": str(judge.rubric),
        "policy": judge.policy.name if judge.policy else None,
        "model": judge.built["model"]["name"] if judge.built else None,
        "created_at": judge.created_at,
    }


def describe_judge(judge: Judge) -> dict[str, Any]:
    return name_judge(judge) | {
        "yaml": judge.spec.as_yaml() if judge.written else "",
        "criteria": judge.criteria,
        "definition": judge.built or None,
        "outdated": outdated(judge),
    }


def other_judge(judge: Judge, reference: str) -> Judge:
    """The one named, or else the version before."""
    if not reference and judge.version == 1:
        raise Refused(f"{judge} is the first version. Name another judge to set beside it.")
    return find_judge(judge.project, reference or f"{judge.slug}@{judge.version - 1}")


def diff(old: Judge, new: Judge) -> list[dict[str, str]]:
    """Of all that can change a score, also what came from the rubric and the policy."""
    kinds = {"+": "added", "-": "removed", " ": "same"}
    lines = list(difflib.unified_diff(_lines(old), _lines(new), n=2))
    return [{"kind": kinds[line[0]], "text": line[1:]} for line in lines[2:] if line[0] in kinds]


def _lines(judge: Judge) -> list[str]:
    built = judge.definition.model_dump(mode="json", exclude_defaults=True) if judge.built else {}
    whole = {"rubric": str(judge.rubric)} | judge.written | built
    return yaml.safe_dump(whole, sort_keys=False, allow_unicode=True, width=1000).splitlines()
