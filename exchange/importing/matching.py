"""Finding the case of a row that has its text and no sure id, as in a DeepEval test run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from accounts.models import Project
from exchange.files.cases import text_of
from exchange.files.labels import LabelRow
from exchange.files.scores import ScoreRow
from exchange.tables.source import Source
from goldsmith_core.errors import Refused

Row = TypeVar("Row", LabelRow, ScoreRow)


def matched(project: Project, rows: Iterable[Row], source: Source) -> Iterator[Row]:
    """The same rows, each under the id of a case that has the row's input and output."""
    keys = None
    taken: Counter[tuple[str, object]] = Counter()
    for row in rows:
        if not row.text:
            yield row
            continue
        keys = _keys_by_text(project) if keys is None else keys
        with source.rejecting(row.where):
            if row.text not in keys:
                raise Refused(
                    f"{row.where}: {project.slug} has no case with this input and output. "
                    "Import the cases first, from the same file."
                )
            same = keys[row.text]
            named = [key for key in same if row.case and row.case in (key, key.partition("/")[2])]
            # Cases with the same text are taken in the file's order, by each reviewer or repeat.
            turn = row.text, row.reviewer if isinstance(row, LabelRow) else row.repeat
            yield replace(row, case=named[0] if named else same[taken[turn] % len(same)])
            taken[turn] += 1


def _keys_by_text(project: Project) -> dict[str, list[str]]:
    keys = defaultdict(list)
    current = project.cases.filter(removed_at=None)
    for key, content in current.order_by("id").values_list("key", "content").iterator():
        keys[text_of(content)].append(key)
    return dict(keys)
