"""Telling that nobody has labelled a file's answers, and what kind of import then takes them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import PurePath

from accounts.models import Project, User
from exchange.assess.combined.table import read_combined
from exchange.assess.projects import MOST_TRIED, projects_of
from exchange.assess.rubric import own_rubrics
from exchange.files.cases import read_cases
from exchange.importing.cases import inform
from exchange.tables.columns import IGNORE
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from labeling.rubrics.spec import RubricSpec

COMPARED = 200  # of a file's first cases


def unlabelled_kind(
    afresh: Callable[[], Sequence[Source]],
    project: Project | None,
    rubric: RubricSpec | None = None,
) -> str:
    """`table` or `cases`. Empty if a column holds people's labels, or has the values of one.

    The last sources that it asks for keep what reading them as a table found.
    """
    first, *others = afresh()
    with suppress(Refused):
        if not others:
            next(read_cases(first), None)
    sources = afresh()
    with suppress(Refused):
        if read_combined(sources, own_rubrics(project, given=rubric), project).rated:
            return ""
    found = sources[0].found
    if first.found.are_traces:  # their rows are spans, so a table would have the wrong answers
        has_labels = any(holds.startswith(("label", "agrees")) for holds in found.columns.values())
        return "" if has_labels and "label" not in found.wanted else "cases"
    if found.is_too_long and first.found.columns:
        return "" if IGNORE in first.found.columns.values() else "cases"
    return "table" if all(source.found.lacks_labels for source in sources) else ""


def project_with_cases(
    afresh: Callable[[], Sequence[Source]], actor: User | None
) -> Project | None:
    """The actor's project that is named after this file, and has some of its first cases."""
    named = projects_of(actor).filter(name=PurePath(afresh()[0].name).stem[:150])
    for project in named.order_by("-pk")[:MOST_TRIED]:
        inform(source := afresh()[0], project)  # its earlier answers about traces
        with suppress(Refused):
            digests = [case.digest for case in islice(read_cases(source), COMPARED)]
            if project.cases.filter(digest__in=digests, removed_at=None).exists():
                return project
    return None
