"""Carrying out errands, in a process that may import DeepEval."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from accounts.models import Project
from accounts.refusals import Refused
from labeling.definitions import validated
from metrics.judge import asking
from metrics.judge.errands import to_draft_with
from metrics.judge.judges import find_judge
from metrics.judge.models import Errand
from metrics.judge.policies import find_policy
from metrics.judge.policy_trials import try_policy
from metrics.judge.spec import JudgeSpec

HELD = timedelta(seconds=asking.LONGEST_WAIT + 15)


def answer(errand_id: int) -> None:
    errands, now = Errand.objects.filter(pk=errand_id, done=False), timezone.now()
    if not errands.filter(held_until__lte=now).update(held_until=now + HELD):
        return
    result = {"error": "The worker met a fault. Its log has the details."}
    try:
        result = _answer_to(errands.get())
    except Refused as refusal:
        result = {"error": str(refusal)}
    finally:
        errands.update(answer=result, done=True)


def with_drafted_steps(project: Project, spec: JudgeSpec) -> JudgeSpec:
    """One call to the policy's model, which turns the criteria into steps."""
    steps = asking.draft_steps(*to_draft_with(project, spec), spec.criteria)
    return validated(JudgeSpec, spec.as_data() | {"criteria": "", "steps": steps}, "The draft")


def _answer_to(errand: Errand) -> dict[str, Any]:
    project, asked = errand.project, errand.asked
    if errand.kind == Errand.Kind.TEST:
        return try_policy(find_policy(asked["policy"]))
    if errand.kind == Errand.Kind.DRAFT:
        spec = with_drafted_steps(project, JudgeSpec.model_validate(asked | {"steps": []}))
        return {"steps": spec.steps, "yaml": spec.as_yaml()}
    judge, case = find_judge(project, asked["judge"]), project.cases.get(key=asked["case"])
    return {"prompt": asking.prompt_for(judge.definition, case.content)}
