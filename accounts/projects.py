"""Creating projects, and finding them for the operator."""

import re
from itertools import count

from django.db import IntegrityError, transaction
from django.utils.text import slugify
from typing_extensions import TypedDict

from accounts import audit
from accounts.access import memberships
from accounts.models import Member, Project, Role, User
from goldsmith_core.errors import Refused

SLUG = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")


@transaction.atomic
def create_project(
    slug: str, *, name: str = "", held_out: float = 0.5, actor: User | None = None
) -> Project:
    """Create a project. Whoever creates it in the browser or the API leads it."""
    if not SLUG.fullmatch(slug):
        raise Refused(
            f"{slug!r} cannot be a project's slug (its name in addresses and commands): use up to "
            "60 letters, digits, - and _, starting with a letter or digit."
        )
    if not 0 <= held_out < 1:
        raise Refused(f"The held-out share must be at least 0 and under 1, not {held_out}.")
    if len(name) > 150:
        raise Refused("A project's name has at most 150 characters.")
    try:
        project = Project.objects.create(slug=slug, name=name or slug, held_out=held_out)
    except IntegrityError:
        raise Refused(f"There is already a project {slug}. Choose another slug.") from None
    if actor:
        Member.objects.create(project=project, user=actor, role=Role.LEAD)
    audit.record(project, actor, "created the project", f"{held_out:.0%} held out")
    return project


def slug_for(name: str) -> str:
    """A name with no Latin letter or digit, such as 客服, gets the first free `project-N`."""
    numbered = (f"project-{number}" for number in count(1))
    free = (slug for slug in numbered if not Project.objects.filter(slug=slug).exists())
    return slugify(name)[:60] or next(free)


def find_project(slug: str) -> Project:
    project = Project.objects.filter(slug=slug).first()
    if project is None:
        known = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True)[:20])
        raise Refused(f"There is no project {slug}. Projects: {known or 'none yet'}.")
    return project


def lock_project(project: Project) -> None:
    """Serialise changes to a project's cases, rubrics, rounds or members until commit."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)


class OwnProject(TypedDict):
    slug: str
    name: str
    role: str


def projects_of(user: User) -> list[OwnProject]:
    members = memberships(user).order_by("project__name", "project__slug")
    return [{"slug": m.project.slug, "name": m.project.name, "role": m.role} for m in members]
