"""Judges as plain values, and the difference between two."""

from datetime import datetime
from typing import Any

from typing_extensions import TypedDict

from goldsmith_core.errors import Refused
from goldsmith_core.line_diff import DiffLine, line_diff
from goldsmith_core.yaml_definitions import as_yaml
from metrics.judge.definitions import outdated
from metrics.judge.judges import find_judge
from metrics.judge.models import Judge


class JudgeSummary(TypedDict):
    id: str
    version: int
    reference: str
    hash: str
    kind: str
    kind_name: str
    rubric: str
    policy: str | None
    model: str | None
    created_at: datetime


class JudgeDetails(JudgeSummary):
    yaml: str
    criteria: str
    definition: dict[str, Any] | None  # a JudgeDefinition, as it was stored
    outdated: list[str]


def name_judge(judge: Judge) -> JudgeSummary:
    has_model = bool(judge.built) and judge.kind != Judge.Kind.FUNCTION
    return {
        "id": judge.slug,
        "version": judge.version,
        "reference": str(judge),
        "hash": judge.hash,
        "kind": judge.kind,
        "kind_name": judge.get_kind_display(),
        "rubric": str(judge.rubric),
        "policy": judge.policy.name if judge.policy and has_model else None,
        "model": judge.built["model"]["name"] if has_model else None,
        "created_at": judge.created_at,
    }


def describe_judge(judge: Judge) -> JudgeDetails:
    return {
        **name_judge(judge),
        "yaml": judge.spec.as_yaml() if judge.written else "",
        "criteria": judge.criteria,
        "definition": judge.built or None,
        "outdated": outdated(judge),
    }


def other_judge(judge: Judge, reference: str) -> Judge:
    """The judge that `reference` names, or else the previous version of `judge`."""
    if not reference and judge.version == 1:
        raise Refused(f"{judge} is the first version. Name another judge to set beside it.")
    return find_judge(judge.project, reference or f"{judge.slug}@{judge.version - 1}")


def diff(old: Judge, new: Judge) -> list[DiffLine]:
    """Compare everything that can change a score, including parts from the rubric and policy."""
    return line_diff(_in_full(old), _in_full(new))


def _in_full(judge: Judge) -> str:
    built = judge.definition.model_dump(mode="json", exclude_defaults=True) if judge.built else {}
    whole = {"rubric": str(judge.rubric)} | judge.written | built
    whole.pop("examples", None)  # each is one of the steps
    return as_yaml(whole, width=1000)
