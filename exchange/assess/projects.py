"""The project that a file is assessed in, when nobody names one. A name alone never decides."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import PurePath

from django.db.models import QuerySet
from django.utils.text import slugify

from accounts.access import memberships
from accounts.models import Project, Role, User
from accounts.projects import create_project
from exchange.assess.combined.earlier_answers import shapes_of
from exchange.assess.combined.table import CombinedTable, read_combined
from exchange.assess.rubric import own_rubrics
from exchange.assess.versions.earlier import current_tables
from exchange.models import TableImport
from exchange.tables.source import Source
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Refused
from goldsmith_core.numbering import numbered_names
from labeling.models.cases import Case
from labeling.rubrics.spec import RubricSpec

MOST_TRIED = 4  # projects, since the files are read again with each one's earlier answers


def projects_of(actor: User | None) -> QuerySet[Project]:
    """Those that they lead. The operator has all."""
    if actor is None:
        return Project.objects.all()
    return Project.objects.filter(
        pk__in=memberships(actor).filter(role=Role.LEAD).values("project")
    )


def earlier_project(
    afresh: Callable[[], Sequence[Source]],
    actor: User | None,
    *,
    rubric: RubricSpec | None = None,
    replace: bool = False,
) -> Project | None:
    """The actor's project that was given a table with most of the same answers.

    If the files are said to replace one, a table of the same name will do too.
    """
    own = projects_of(actor).filter(table_imports__isnull=False).distinct().order_by("-pk")
    if not own.exists():
        return None
    sources, table = afresh(), None
    with suppress(Refused):  # a project's earlier answers may settle the questions
        table = read_combined(sources, own_rubrics(None, given=rubric), None)
    stems = {PurePath(source.name).stem for source in sources}
    records = TableImport.objects.filter(project__in=own, replaced_at=None).order_by("-pk")
    named = [
        pk
        for pk, files in records.values_list("project", "files")
        if stems & {name for file in files for name in (file, PurePath(file).stem)}
    ]
    shaped = own.filter(kept_readings__shape__in=shapes_of(sources)).values_list("pk", flat=True)
    likely = dict.fromkeys([*named, *(_sharing(own, table) if table else ()), *shaped])
    for project in (own.get(pk=pk) for pk in list(likely)[:MOST_TRIED]):
        with suppress(Refused):
            read = read_combined(afresh(), own_rubrics(project, given=rubric), project)
            # Labels from a file would wait behind the round that an unlabelled one opened.
            alike = [t for t in current_tables(project) if t.came_unlabelled == read.to_label]
            if any(each.answers_shared_with(read) for each in alike):
                return project
    return own.get(pk=named[0]) if replace and len(set(named)) == 1 else None


def new_project(file: str, actor: User | None) -> Project:
    """An empty project of this name, such as an upload that was given up leaves, is used again."""
    name = PurePath(file).stem[:150]
    for project in projects_of(actor).filter(name=name).order_by("-pk"):
        if not (project.rubrics.exists() or project.cases.exists()):
            return project
    slugs = numbered_names(slugify(name).strip("_-")[:50] or "project")
    free = next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists())
    return create_project(free, name=name, actor=actor)


def _sharing(projects: QuerySet[Project], table: CombinedTable) -> list[int]:
    """The ids of those that have some of its answers, the one with the most first."""
    shared: Counter[int] = Counter()
    for chunk in chunks(sorted({case.digest for case in table.cases.values()})):
        same = Case.objects.filter(digest__in=chunk, project__in=projects, removed_at=None)
        shared.update(same.values_list("project", flat=True))
    return sorted(shared, key=lambda pk: (-shared[pk], -pk))
