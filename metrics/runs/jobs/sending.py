"""Asking a worker for what needs DeepEval: a prompt, a draft of steps, a test of a policy."""

import time
from collections.abc import Sequence
from typing import cast

from django.db import transaction
from typing_extensions import TypedDict

from accounts.models import Project
from accounts.projects import lock_project
from goldsmith_core.errors import Refused
from goldsmith_core.numbering import next_number
from labeling.models.cases import Case
from labeling.rubrics.versions import find_rubric
from metrics.judge.definitions import define
from metrics.judge.engine.definition import JudgeDefinition
from metrics.judge.judges import find_case
from metrics.judge.models import Judge, Policy
from metrics.judge.policies import find_policy
from metrics.judge.spec import JudgeSpec
from metrics.runs.models import JudgeJob
from metrics.runs.workers import announce_job, any_alive


class PolicyTestResult(TypedDict, total=False):
    score: float
    judged_rightly: bool
    model: str
    seconds: float
    sends: dict[str, bool | int]
    summary: str


class JobAnswer(PolicyTestResult, total=False):
    """A finished job has the keys for its kind, or else `error`."""

    prompt: str
    steps: list[str]
    yaml: str
    error: str


class JobStatus(JobAnswer):
    number: int
    kind: str
    done: bool


def ask_for_prompt(judge: Judge, key: str = "") -> JudgeJob:
    case = case_to_preview(judge, key)
    return _send(judge.project, JudgeJob.Kind.PROMPT, {"judge": str(judge), "case": case.key})


def ask_for_steps(project: Project, spec: JudgeSpec, steps: Sequence[str] = ()) -> JudgeJob:
    """`steps` are those that the editor held. It shows them again if the draft fails."""
    to_draft_with(project, spec)
    return _send(project, JudgeJob.Kind.DRAFT, spec.as_data() | ({"steps": steps} if steps else {}))


def ask_for_test(project: Project, policy: str) -> JudgeJob:
    return _send(project, JudgeJob.Kind.TEST, {"policy": find_policy(policy).name})


def to_draft_with(project: Project, spec: JudgeSpec) -> tuple[JudgeDefinition, Policy]:
    if not spec.criteria:
        raise Refused("Steps are drafted from criteria, and this judge has none.")
    policy = find_policy(spec.policy)
    return define(spec, find_rubric(project, spec.rubric).spec, policy), policy


def case_to_preview(judge: Judge, key: str) -> Case:
    """The case with this key, or else the project's first case."""
    if not judge.built or judge.kind == Judge.Kind.FUNCTION:
        raise Refused(f"{judge} sends no prompt of its own.")
    first = judge.project.cases.order_by("id").values_list("key", flat=True).first()
    if first is None:
        raise Refused("A prompt needs a case. Import some first.")
    return find_case(judge.project, key or first)


def awaited(job: JudgeJob, seconds: float) -> JudgeJob:
    """Wait briefly for the job. A quick answer saves the client a second request."""
    deadline = time.monotonic() + (seconds if any_alive() else 0)
    while not job.done and time.monotonic() < deadline:
        time.sleep(0.1)
        job.refresh_from_db()
    return job


def describe_job(job: JudgeJob) -> JobStatus:
    return cast(JobStatus, {"number": job.number, "kind": job.kind, "done": job.done} | job.answer)


@transaction.atomic
def _send(project: Project, kind: str, asked: dict[str, object]) -> JudgeJob:
    lock_project(project)
    number = next_number(project.judge_jobs.all())
    job = project.judge_jobs.create(number=number, kind=kind, asked=asked)
    transaction.on_commit(lambda: announce_job(job))
    return job
