"""Finding cases, a page at a time.

One page looks through at most WINDOW cases and then hands on a cursor, so no request costs more
in a large project than in a small one. Text is matched here rather than in SQL, where SQLite folds
the letter case of ASCII alone and a field's name would match too. Notes are never searched.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from accounts.models import Project
from labeling.cases.browse.states import in_state, with_cause
from labeling.cases.ordering import in_order
from labeling.models.cases import Case
from labeling.models.rubrics import Rubric
from labeling.rounds.selection import MOST_VALUES, some_slices

PAGE_SIZE = 50
WINDOW = 10_000


@dataclass(frozen=True)
class Filters:
    rubric: Rubric | None = None  # the rubric that `state` and `cause` refer to
    text: str = ""
    slices: dict[str, str] = field(default_factory=dict)
    state: str = ""
    cause: str = ""
    split: str = ""
    batch: str = ""


class Matches(NamedTuple):
    number: int
    exact: bool  # false if the project has more cases than were searched


class Found(NamedTuple):
    cases: list[Case]
    cursor: int | None  # where the next page starts; None on the last page
    matches: Matches | None  # only if asked for with `count`


def find(project: Project, filters: Filters, after: int = 0, *, count: bool = False) -> Found:
    """One page of cases. With `count`, search the whole window and count its matches too."""
    window, end = _window(project, filters, after)
    limit = None if count else PAGE_SIZE + 1
    if filters.text or filters.slices:
        ids = list(islice(_matching(window, filters), limit))
    else:
        ids = list(window.values_list("pk", flat=True)[:limit])
    cases = Case.objects.filter(pk__in=ids[:PAGE_SIZE]).select_related("batch").order_by("id")
    cursor = ids[PAGE_SIZE - 1] if len(ids) > PAGE_SIZE else end
    return Found(list(cases), cursor, Matches(len(ids), not end) if count else None)


def _window(project: Project, filters: Filters, after: int) -> tuple[QuerySet[Case], int | None]:
    """The next WINDOW cases, filtered as far as SQL can, and the last one's id if more follow."""
    ahead = in_order(Case, project).filter(pk__gt=after)
    ahead = ahead.filter(removed_at__isnull=filters.state != "removed")
    edge = list(ahead.values_list("pk", flat=True)[WINDOW - 1 : WINDOW + 1])
    end = edge[0] if len(edge) == 2 else None
    return _narrowed(ahead.filter(pk__lte=end) if end else ahead, filters), end


def common_slices(project: Project) -> dict[str, list[str]]:
    """The slices whose values are few and short enough for a menu."""
    return {
        name: found
        for name, found in some_slices(project).items()
        if len(found) <= MOST_VALUES and max(map(len, found)) <= 80
    }


def _narrowed(cases: QuerySet[Case], filters: Filters) -> QuerySet[Case]:
    if filters.split:
        cases = cases.filter(split=filters.split)
    if filters.batch:
        cases = cases.filter(batch__name=filters.batch)
    if filters.rubric is None:
        return cases.none() if filters.cause or filters.state not in ("", "unlabelled") else cases
    if filters.state:
        cases = cases.filter(in_state(filters.rubric, filters.state))
    return cases.filter(with_cause(filters.rubric, filters.cause)) if filters.cause else cases


def _matching(cases: QuerySet[Case], filters: Filters) -> Iterator[int]:
    words = filters.text.casefold().split()
    as_stored = [json.dumps(word, ensure_ascii=False)[1:-1] for word in words]
    rows = cases.values_list("pk", "key", "slices", Cast("content", TextField()))
    for pk, key, slices, content in rows.iterator(1000):
        if any(slices.get(name) != value for name, value in filters.slices.items()):
            continue
        about = " ".join([key, *slices.values()]).casefold()
        stored = content.casefold() if words else ""
        # Most cases are ruled out before their JSON is parsed.
        if all(w in about or s in stored for w, s in zip(words, as_stored, strict=True)):
            text = " ".join([about, *_texts(json.loads(content))]).casefold()
            if all(word in text for word in words):
                yield pk


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [part for name, part in value.items() if name != "role"]
    if isinstance(value, list):
        for part in value:
            yield from _texts(part)
    else:
        yield str(value)
