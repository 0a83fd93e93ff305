"""A reading: all that has to be decided about a team's files, as a plain value."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath

from exchange.assess.combined.columns import Layout, TableColumn
from labeling.cases.identity import digest_of
from labeling.rubrics.spec import RubricSpec

USUAL_CRITERION = "quality"  # for labels that name none
NO_LABELS = "answers that came with no labels"

# For a criterion's id, and whether it is the only one: the rubric that the team wrote for it.
OwnRubric = Callable[[str, bool], RubricSpec | None]


@dataclass(frozen=True)
class Rater:
    """A column of labels or scores."""

    file: int
    column: str
    name: str  # of the person or the judge, unless each row gives one
    notes: list[str]  # the columns that hold its reasons
    meanings: dict[str, float]  # by `rating_key`: a band's position, or a score from 0 to 1
    threshold: float = 0  # a judge's: the score from which it passes an answer
    agrees: bool = False  # a person's: 1 then means that the judge's verdict is right


@dataclass(frozen=True)
class Criterion:
    id: str
    name: str
    bands: tuple[str, ...]  # their names, from the worst
    pass_line: int  # the position of the lowest acceptable band
    people: list[Rater]
    judges: list[Rater]


@dataclass(frozen=True)
class TableReading:
    holds: list[dict[str, str]]  # for each file, what each column holds
    key: tuple[str, ...]  # the fields that join the files
    criteria: list[Criterion]
    left_out: frozenset[str]  # rows, by where they stand
    line: str  # all of it in words


def criterion_id(name: str) -> str:
    slug = re.sub(r"[^a-z0-9_-]+", "_", name.lower()).strip("_-")
    if name.isascii() and len(slug) <= 40 and (slug or not name):
        return slug or USUAL_CRITERION
    return f"{slug[:30] or 'criterion'}-{digest_of({'': name.lower()})[:6]}"


def in_a_line(layout: Layout, criteria: list[Criterion]) -> str:
    def named(column: TableColumn) -> str:
        file = PurePath(column.table.source.name).name
        return f"{file}:{column.heading}" if layout.several else column.heading

    def listed(columns: list[TableColumn]) -> str:
        return ", ".join(named(column) for column in columns if column.values)

    parts = [
        ("people's labels in", listed(layout.having("label"))),
        ("people's agreement with the judge in", listed(layout.having("agrees"))),
        ("the judge in", listed(layout.having("score"))),
        ("the judge's name in", listed(layout.having("judge"))),
        ("criteria:", ", ".join(c.id for c in criteria if c.id != USUAL_CRITERION)),
    ]
    files = " and ".join(PurePath(table.source.name).name for table in layout.tables)
    joined = f", joined by {'id' if layout.key == ('id',) else 'text'}" * layout.several
    seen = " These people saw the verdict, so their labels are not blind."
    said = [f"{what} {where}" for what, where in parts if where]
    read = "; ".join([NO_LABELS] * layout.to_label + said)
    return f"Read {files}{joined}: {read}.{seen if layout.having('agrees') else ''}"
