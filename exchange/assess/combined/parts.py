"""Each column's usable values, criterion by criterion, and the rows that have none."""

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from exchange.assess.combined.columns import Layout, TableColumn
from exchange.assess.combined.loading import LoadedTable, keys_in
from exchange.assess.combined.ratings import strays_among
from exchange.assess.combined.reading import (
    criterion_id,
)
from exchange.files.verdicts import NO_SCORE, Scale, in_order, value_key
from exchange.tables.rows import Row
from goldsmith_core.errors import Refused

MOST_CRITERIA = 30


class Part(NamedTuple):
    """A column's rows about one criterion."""

    column: TableColumn
    heading: str
    rows: list[Row]
    values: set[str]


class Parts:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.left_out: set[str] = set()  # rows, by where they stand
        self.names: dict[str, str] = {}  # of criteria, by id

    def by_criterion(self, columns: list[TableColumn]) -> dict[str, list[Part]]:
        parts = defaultdict(list)
        for column in columns:
            rows, usable = self._rows_by_criterion(column), self._usable(column)
            values = {id: keys_in(its, column.name) & usable for id, its in rows.items()}
            # Criteria that share a column need not share a scale.
            alike = len({kind_of(some) for some in values.values() if some}) <= 1
            for id in (id for id in rows if values[id]):
                heading = column.heading if alike else f"{column.heading} for {id}"
                parts[id].append(Part(column, heading, rows[id], usable if alike else values[id]))
        if len(parts) > MOST_CRITERIA:
            raise Refused(f"There are {len(parts):,} criteria, and the limit is {MOST_CRITERIA}.")
        return dict(parts)

    def _rows_by_criterion(self, column: TableColumn) -> dict[str, list[Row]]:
        naming = [] if column.criterion else self.layout.having("criterion", column.table)
        by_name: dict[str, list[Row]] = defaultdict(list)
        rows: dict[str, list[Row]] = defaultdict(list)
        for row in column.table.rows:
            name = row.text(naming[0].name) if naming else column.criterion
            if naming and not name:
                self.reject(column.table, row, f"no {naming[0].heading}")
            else:
                by_name[name].append(row)
        for name, its in by_name.items():
            self.names.setdefault(id := criterion_id(name), name or id)
            rows[id] += its
        return rows

    def _usable(self, column: TableColumn) -> set[str]:
        """A column's values, less those that are no rating, which are named."""
        table, counts = column.table, column.table.counts[column.name]
        what = "score" if column.holds == "score" else "label"
        errors = set(map(value_key, NO_SCORE)) if what == "score" else set()
        if none := in_order(counts.keys() & table.no_label):
            table.found.remark(f"In {column.heading}, read {', '.join(none)} as no {what}.")
        values = counts.keys() - table.no_label - errors
        if not values:
            table.found.remark(f"The column {column.heading} holds no {what}.")
        strays = set() if table.source.scale else strays_among({v: counts[v] for v in values})
        for stray in strays:
            cause = f"{column.heading} is {stray}, far outside the scale of its other rows"
            self.reject_value(column, table.rows, stray, cause)
        return values - strays

    def reject_value(self, column: TableColumn, rows: list[Row], value: str, cause: str) -> None:
        for row in rows:
            if value in keys_in([row], column.name):
                self.reject(column.table, row, cause)

    def reject(self, table: LoadedTable, row: Row, cause: str) -> None:
        if row.where not in self.left_out:
            self.left_out.add(row.where)
            table.found.reject(row.where, str(row.refusal(cause)))


def kind_of(values: set[str]) -> float | None:
    """The top of their scale, or None for words."""
    with suppress(ValueError):
        return Scale.around(list(map(float, values))).best
    return None
