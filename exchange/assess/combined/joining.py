"""Which rows of several files are about the same answer. Their order never says so."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exchange.assess.combined.columns import TEXTS, Layout
from exchange.assess.combined.loading import LoadedTable
from exchange.tables.rows import Row, quoted
from exchange.tables.source import MOST_NAMED
from goldsmith_core.errors import Refused

Key = tuple[str, ...]


class _Found(NamedTuple):
    table: LoadedTable
    row: Row
    texts: dict[str, str]
    part: tuple[str, ...]  # its reviewer, criterion and judge, where the row names them


def key_of(row: Row, columns: Sequence[str]) -> Key:
    return tuple(map(row.prose, columns))


def unjoined_rows(layout: Layout) -> Iterator[str]:
    """Where the rows stand that cannot be joined. Each is named in its file's findings."""
    groups: dict[Key, list[_Found]] = defaultdict(list)
    for table in layout.tables:
        key = [layout.having(field, table)[0].name for field in layout.key]
        texts = {field: c.name for field in TEXTS for c in layout.having(field, table)}
        kinds = ("reviewer", "criterion", "judge")
        parts = [column.name for kind in kinds for column in layout.having(kind, table)]
        for row in table.rows:
            said = {field: text for field, name in texts.items() if (text := row.prose(name))}
            groups[key_of(row, key)].append(_Found(table, row, said, key_of(row, parts)))
    has_texts = any(map(layout.having, TEXTS))
    unmatched: dict[LoadedTable, list[str]] = defaultdict(list)
    for joined_by, found in groups.items():
        is_alone = not any(joined_by) or len({one.table for one in found}) == 1
        if is_alone or (has_texts and not any(one.texts for one in found)):
            for table, row, _, _ in found:
                by_id = layout.key == ("id",) and joined_by[0][:60]
                unmatched[table].append(by_id or f"row {row.where.rpartition(' ')[2]}")
                yield row.where
        elif doubt := _doubt(found):
            for table, row, _, _ in found:
                table.found.reject(row.where, f"{quoted(joined_by[0])} {doubt}.")
                yield row.where
    if sum(map(len, unmatched.values())) == sum(len(table.rows) for table in layout.tables):
        by = "id" if layout.key == ("id",) else "text"
        raise Refused(f"No row has the same {by} as a row of another file, so none can be joined.")
    for table, names in unmatched.items():
        more = f" and {len(names) - MOST_NAMED:,} more" if names[MOST_NAMED:] else ""
        table.found.unmatched = len(names)
        table.found.remark(
            f"Left out {len(names):,} of the rows in {table.source.name}, as matching nothing: "
            f"{', '.join(names[:MOST_NAMED])}{more}."
        )


def _doubt(found: list[_Found]) -> str:
    if len({(one.table, one.part) for one in found}) < len(found):
        return "stands twice in one file, so it is not known which rows belong together"
    for field in TEXTS:
        if len({one.texts[field] for one in found if field in one.texts}) > 1:
            return f"has two different texts as its {field}, so these may be two answers"
    return ""
