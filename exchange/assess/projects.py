"""The project that a file is assessed in, when nobody names one."""

from pathlib import PurePath

from django.utils.text import slugify

from accounts.access import memberships
from accounts.models import Project, Role, User
from accounts.projects import create_project
from exchange.assess.rubric import SLUG
from goldsmith_core.numbering import numbered_names


def project_named_after(file: str, actor: User | None) -> Project:
    """Reuse the project that an earlier file of this name made, if it is the actor's."""
    name = PurePath(file).stem[:150]
    for slug in numbered_names(slugify(name).strip("_-")[:50] or "project"):
        if not (project := Project.objects.filter(slug=slug).first()):
            break
        is_theirs = not actor or memberships(actor).filter(project=project, role=Role.LEAD).exists()
        rubrics = set(project.rubrics.values_list("slug", flat=True))
        if is_theirs and (SLUG in rubrics or not (rubrics or project.cases.exists())):
            return project
    return create_project(slug, name=name, actor=actor)
