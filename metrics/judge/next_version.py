"""What can be said of a judge's next version before it is saved."""

from dataclasses import asdict
from typing import Any

from accounts.models import Project
from labeling.rubrics.versions import find_rubric
from metrics.judge.definitions import define
from metrics.judge.judges import latest_version
from metrics.judge.lint import lint
from metrics.judge.policies import find_policy
from metrics.judge.spec import JudgeSpec


def check_judge(project: Project, spec: JudgeSpec) -> dict[str, Any]:
    """Refuses a definition that cannot be built, and lints one that can."""
    rubric = find_rubric(project, spec.rubric)
    if not spec.panel:
        define(spec, rubric.spec, find_policy(spec.policy))
    return {"id": spec.id, "lint": [asdict(finding) for finding in lint(spec, rubric)]}


def earlier_draft(project: Project, spec: JudgeSpec) -> JudgeSpec | None:
    """Criteria are drafted once: the same ones again get the steps that were locked for them."""
    last = latest_version(project, spec.id)
    if last is None or last.criteria != spec.criteria:
        return None
    if last.rubric.spec.fields != find_rubric(project, spec.rubric).spec.fields:
        return None
    return spec.model_copy(update={"criteria": "", "steps": last.spec.steps})
