"""Carrying out jobs, in a process that may import DeepEval."""

from accounts.models import Project
from goldsmith_core.errors import Refused
from goldsmith_core.leases import holding
from goldsmith_core.yaml_definitions import validated
from metrics.judge.judges import find_judge
from metrics.judge.policies import find_policy
from metrics.judge.spec import JudgeSpec
from metrics.runs.jobs import model_calls
from metrics.runs.jobs.policy_tests import try_policy
from metrics.runs.jobs.sending import JobAnswer, to_draft_with
from metrics.runs.models import JudgeJob


def answer(job_id: int) -> None:
    unfinished = JudgeJob.objects.filter(pk=job_id, done=False)
    with holding(unfinished) as lease:
        if lease is None:
            return
        result: JobAnswer = {"error": "The worker met a fault. Its log has the details."}
        try:
            result = _answer_to(unfinished.get())
        except Refused as refusal:
            result = {"error": str(refusal)}
        finally:
            unfinished.update(answer=result, done=True)


def with_drafted_steps(project: Project, spec: JudgeSpec) -> JudgeSpec:
    """One call to the policy's model, which turns the criteria into steps."""
    steps = model_calls.draft_steps(*to_draft_with(project, spec), spec.criteria)
    return validated(JudgeSpec, spec.as_data() | {"criteria": "", "steps": steps}, "The draft")


def _answer_to(job: JudgeJob) -> JobAnswer:
    project, asked = job.project, job.asked
    if job.kind == JudgeJob.Kind.TEST:
        return {**try_policy(find_policy(asked["policy"]))}
    if job.kind == JudgeJob.Kind.DRAFT:
        spec = with_drafted_steps(project, JudgeSpec.model_validate(asked | {"steps": []}))
        return {"steps": spec.steps, "yaml": spec.as_yaml()}
    judge, case = find_judge(project, asked["judge"]), project.cases.get(key=asked["case"])
    return {"prompt": model_calls.prompt_for(judge.definition, case.content)}
