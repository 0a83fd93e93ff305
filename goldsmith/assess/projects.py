"""The project that a file is assessed in, when nobody names one."""

from itertools import count
from pathlib import PurePath

from django.utils.text import slugify

from accounts.access import memberships
from accounts.models import Project, Role, User
from accounts.projects import create_project


def project_named_after(file: str, actor: User | None) -> Project:
    """The same file name leads to the same project, unless that one is someone else's."""
    name = PurePath(file).stem[:150]
    first = slugify(name).strip("_-")[:50] or "project"
    slug, numbers = first, count(2)
    while project := Project.objects.filter(slug=slug).first():
        if actor is None or memberships(actor).filter(project=project, role=Role.LEAD).exists():
            return project
        slug = f"{first}-{next(numbers)}"
    return create_project(slug, name=name, actor=actor)
