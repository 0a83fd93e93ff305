"""The project that a file is assessed in, when nobody names one. A name alone never decides."""

from collections.abc import Callable, Collection
from pathlib import PurePath

from django.db.models import Count, QuerySet
from django.utils.text import slugify

from accounts.access import memberships
from accounts.models import Project, Role, User
from accounts.projects import create_project
from exchange.assess.combined.table import CombinedTable
from exchange.assess.rubric import is_made_here
from goldsmith_core.chunks import chunks
from goldsmith_core.numbering import numbered_names
from labeling.models.cases import Case, Split
from labeling.rubrics.versions import latest_rubrics


def earlier_project(
    file: str, actor: User | None, read: Callable[[Project], CombinedTable]
) -> Project | None:
    """The actor's project that an earlier file of this name made, if it has the same answers."""
    for project in _named_after(file, actor):
        if any(map(is_made_here, latest_rubrics(project))):
            cases, own = read(project).cases.values(), project.cases.filter(split=Split.TUNE)
            shared = _shared(own, {case.digest for case in cases}).get(project.slug, 0)
            if shared and 2 * shared >= min(len(cases), own.count()):
                return project
    return None


def new_project(file: str, actor: User | None) -> Project:
    """An empty project of this name, such as an upload that was given up leaves, is used again."""
    for project in _named_after(file, actor):
        if not (project.rubrics.exists() or project.cases.exists()):
            return project
    name = _name_of(file)
    slugs = numbered_names(slugify(name).strip("_-")[:50] or "project")
    free = next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists())
    return create_project(free, name=name, actor=actor)


def elsewhere(table: CombinedTable) -> list[str]:
    """For the operator: a notice if another project has most of these answers."""
    digests = {case.digest for case in table.cases.values()}
    shared = _shared(Case.objects.filter(split=Split.TUNE), digests)
    return [
        f"The project {slug} has {shared[slug]:,} of these answers already, and is left as it is. "
        f"To add to it, give --project {slug}."
        for slug in sorted(shared, key=lambda slug: (-shared[slug], slug))[:1]
        if 2 * shared[slug] >= len(digests)
    ]


def _name_of(file: str) -> str:
    return PurePath(file).stem[:150]


def _named_after(file: str, actor: User | None) -> QuerySet[Project]:
    projects = Project.objects.filter(name=_name_of(file)).order_by("-pk")
    if actor:
        return projects.filter(pk__in=memberships(actor).filter(role=Role.LEAD).values("project"))
    return projects


def _shared(cases: QuerySet[Case], digests: Collection[str]) -> dict[str, int]:
    shared: dict[str, int] = {}
    for chunk in chunks(sorted(digests)):
        found = cases.filter(digest__in=chunk).order_by().values_list("project__slug")
        for slug, count in found.annotate(count=Count("digest", distinct=True)):
            shared[slug] = shared.get(slug, 0) + count
    return shared
