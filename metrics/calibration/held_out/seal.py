"""Unsealing the held-out set."""

from django.db import transaction

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.models.cases import Split


def sealed_count(project: Project) -> int:
    return project.cases.filter(split=Split.HELD_OUT).count()


def unseal_warning(project: Project) -> str:
    cases = sealed_count(project)
    if not cases:
        raise Refused(f"{project.slug} has no held-out cases to unseal.")
    return (
        f"Unsealing moves {counted(cases, 'held-out case')} into tune, for every rubric and judge "
        "of this project, and cannot be undone. You can then read their scores and errors, but "
        "they can never check a judge again: the next check needs new cases with new inputs, and "
        "labels for them."
    )


@transaction.atomic
def unseal(project: Project, actor: User | None, *, confirmed: bool) -> int:
    lock_project(project)
    warning = unseal_warning(project)
    if not confirmed:
        raise Refused(
            f"{warning} Nothing was changed. To go on, confirm it (--yes, or confirm in the API)."
        )
    moved = project.cases.filter(split=Split.HELD_OUT).update(split=Split.TUNE)
    audit.record(project, actor, "unsealed the held-out set", counted(moved, "case"))
    return moved
