"""Judges that wait for the installation's first policy."""

from contextlib import suppress

from accounts.models import Project
from goldsmith_core.errors import Refused
from metrics.judge.judges import add_judge
from metrics.judge.models import Judge, PendingJudge, Policy
from metrics.judge.spec import JudgeSpec


def add_when_possible(project: Project, spec: JudgeSpec) -> None:
    """For a judge that names no policy: it takes the oldest, now or when there is one."""
    project.pending_judges.update_or_create(slug=spec.id, defaults={"written": spec.as_data()})
    if policy := Policy.objects.order_by("id").first():
        add_pending_judges(policy)


def add_pending_judges(policy: Policy) -> list[Judge]:
    added = []
    for draft in PendingJudge.objects.order_by("id"):
        spec = JudgeSpec.model_validate(draft.written | {"policy": policy.name})
        # Its rubric may have changed so that it no longer fits; the policy is good all the same.
        with suppress(Refused):
            added.append(add_judge(draft.project, spec))
        draft.delete()
    return added
