"""Asking a worker for what needs DeepEval: a prompt, a draft of steps, a test of a policy."""

import time
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Max

from accounts.models import Project
from accounts.projects import lock_project
from accounts.refusals import Refused
from labeling.models.cases import Case
from labeling.rubrics import find_rubric
from metrics.judge.definitions import define
from metrics.judge.engine.definition import Definition
from metrics.judge.judges import find_case
from metrics.judge.models import Errand, Judge, Policy
from metrics.judge.policies import find_policy
from metrics.judge.spec import JudgeSpec
from metrics.judge.workers import announce_errand, any_alive


def ask_for_prompt(judge: Judge, key: str = "") -> Errand:
    case = case_to_preview(judge, key)
    return _send(judge.project, Errand.Kind.PROMPT, {"judge": str(judge), "case": case.key})


def ask_for_steps(project: Project, spec: JudgeSpec, steps: Sequence[str] = ()) -> Errand:
    """`steps` are those that the editor held. It shows them again if the draft fails."""
    to_draft_with(project, spec)
    return _send(project, Errand.Kind.DRAFT, spec.as_data() | ({"steps": steps} if steps else {}))


def ask_for_test(project: Project, policy: str) -> Errand:
    return _send(project, Errand.Kind.TEST, {"policy": find_policy(policy).name})


def to_draft_with(project: Project, spec: JudgeSpec) -> tuple[Definition, Policy]:
    if not spec.criteria:
        raise Refused("Steps are drafted from criteria, and this judge has none.")
    policy = find_policy(spec.policy)
    return define(spec, find_rubric(project, spec.rubric).spec, policy), policy


def case_to_preview(judge: Judge, key: str) -> Case:
    """The one named, or else the project's first."""
    if not judge.built:
        raise Refused(f"{judge} sends no prompt of its own.")
    first = judge.project.cases.order_by("id").values_list("key", flat=True).first()
    if first is None:
        raise Refused("A prompt needs a case. Import some first.")
    return find_case(judge.project, key or first)


def awaited(errand: Errand, seconds: float) -> Errand:
    """A warm worker answers at once, which spares the asker a second request."""
    deadline = time.monotonic() + (seconds if any_alive() else 0)
    while not errand.done and time.monotonic() < deadline:
        time.sleep(0.1)
        errand.refresh_from_db()
    return errand


def describe_errand(errand: Errand) -> dict[str, Any]:
    return {"number": errand.number, "kind": errand.kind, "done": errand.done} | errand.answer


@transaction.atomic
def _send(project: Project, kind: str, asked: dict[str, Any]) -> Errand:
    lock_project(project)
    number = (project.errands.aggregate(last=Max("number"))["last"] or 0) + 1
    errand = project.errands.create(number=number, kind=kind, asked=asked)
    transaction.on_commit(lambda: announce_errand(errand))
    return errand
