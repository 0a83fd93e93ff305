"""Whether several rows are about one answer: one for each criterion, judge or person."""

from collections import Counter, defaultdict

from exchange.assess.combined.columns import TEXTS, WHOSE, Layout, TableColumn
from exchange.assess.combined.loading import LoadedTable
from exchange.files.verdicts import are_numbers
from exchange.reading.headings import NOTE, RATING, has
from exchange.tables.columns import IGNORE, KEEP

ENOUGH_REPEATS = 8  # with fewer, a column may tell the rows apart by chance
_NAMES = frozenset({"id", "name", "version"})
_MEASURES = frozenset({"match", "matches", "confidence", "latency", "tokens", "cost"})


def ask_about_repeats(layout: Layout, table: LoadedTable) -> None:
    """Rows about the same answer may be one for each criterion or judge."""
    fields = [c.name for field in ("id", *TEXTS) for c in layout.having(field, table)]
    kinds = ("reviewer", "criterion", "judge")
    apart = [column.name for kind in kinds for column in layout.having(kind, table)]
    unread = [*layout.having(KEEP, table), *layout.having(IGNORE, table)]
    free = [c for c in unread if not c.is_said and 1 < len(c.values) < len(table.rows)]
    free = [c for c in free if not (c.may_rate and has(c.heading, RATING))]
    free = [c for c in free if not has(c.heading, NOTE) and max(map(len, c.values)) <= 60]
    lacks_labels = not layout.people
    for column in (c for c in free if lacks_labels and c.may_rate and not fields):
        column.ask(WHOSE)
    free = [c for c in free if not (has(c.heading, _MEASURES) and not has(c.heading, _NAMES))]
    named = (
        _telling_rows_apart(free, table, [*fields, *apart]) if fields else filter(_may_name, free)
    )
    for column in named:
        rating = " Or is it a person's label (label) or the judge's verdict (score)?"
        column.ask(
            "Several rows may be about one answer. Does {} name "
            f"{'' if fields else 'the answer (id), '}a criterion (criterion), a judge (judge), "
            "a person (reviewer), or none of these (keep)?"
            + rating
            * (lacks_labels and column.may_rate)
        )


def _telling_rows_apart(
    free: list[TableColumn], table: LoadedTable, key: list[str]
) -> list[TableColumn]:
    groups = defaultdict(list)
    for row in table.rows:
        groups[tuple(map(row.text, key))].append(row)
    repeated = [rows for rows in groups.values() if rows[1:]]
    # A stray duplicate is no layout. Here, each value of the column comes back.
    kinds = {c: [len({row.text(c.name) for row in rows}) for rows in repeated] for c in free}
    least = min(len(groups), max(2, len(groups) // 10))
    varying = [c for c in free if sum(n > 1 for n in kinds[c]) >= least]
    varying = [c for c in varying if c.has_few_values or not c.is_plain]
    # If some column alone accounts for the repeats, the others need no question.
    whole = [c for c in varying if c.has_few_values and kinds[c] == list(map(len, repeated))]
    return whole if whole and len(repeated) >= ENOUGH_REPEATS else varying


def _may_name(column: TableColumn) -> bool:
    """With no id or text to go by. Numbers that name something come back equally often."""
    if not column.is_plain or has(column.heading, _NAMES):
        return True
    if not are_numbers(column.values):
        return False
    times = Counter(column.table.counts[column.name].values())
    return 2 * max(times.values()) > len(column.values)
