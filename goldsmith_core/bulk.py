"""Writing many rows."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

from goldsmith_core.chunks import chunks_by_size, size_of_values
from goldsmith_core.errors import Refused

T = TypeVar("T")

# A writer that is waiting for SQLite tries again every 0.1 s, so it gets two tries in each gap.
TURN_SECONDS, GAP_SECONDS = 0.2, 0.25
# SQLite has one writer at a time, and the others give up after 60 s. One change must end before.
MOST_ROWS_ON_SQLITE = 200_000
MANY_ROWS = 3_000  # enough to mislead PostgreSQL's planner


def check_size(count: int, things: str, advice: str, weight: int = 1) -> None:
    """Refuse a change that would hold SQLite's write lock for too long.

    `weight` is how many ordinary rows could be written in the time that one of these takes.
    """
    most = MOST_ROWS_ON_SQLITE // weight
    if count > most and connection.vendor == "sqlite":
        raise Refused(
            f"That is more than {most:,} {things}, the limit on SQLite, where "
            f"nobody can save meanwhile. {advice}, or use PostgreSQL (set DATABASE_URL)."
        )


def within_size(rows: Iterable[T], things: str, weight: int = 1) -> Iterator[T]:
    """A file's rows. Reading stops at the first that is past the limit of `check_size`."""
    for count, row in enumerate(rows, 1):
        check_size(count, f"{things} in one file", "Split the file", weight)
        yield row


def in_turns(steps: Iterable[T]) -> Iterator[T]:
    """For a loop with one short transaction a step. It pauses to let waiting writers in."""
    shared = connection.vendor == "sqlite" and not connection.in_atomic_block
    began = time.monotonic()
    for step in steps:
        if shared and time.monotonic() - began > TURN_SECONDS:
            time.sleep(GAP_SECONDS)
            began = time.monotonic()
        yield step


def insert(model: type[Model], names: Sequence[str], rows: Iterable[tuple[Any, ...]]) -> None:
    """Like `bulk_create`, but it builds no model instances, which would take most of the time.

    `rows` hold the named fields as the database stores them. Other fields get their default.
    """
    fields = {field.name: field for field in model._meta.concrete_fields if not field.primary_key}
    named = [fields.pop(name) for name in names]
    columns = [str(field.column) for field in (*named, *fields.values())]
    defaults = [f.get_db_prep_save(f.get_default(), connection) for f in fields.values()]
    write(model._meta.db_table, columns, ((*row, *defaults) for row in rows))


def write(
    table: str, columns: Iterable[str], rows: Iterable[Sequence[Any]], database: Any = connection
) -> int:
    """Insert rows in the quickest way that the database has, and return how many they were."""
    names = [database.ops.quote_name(column) for column in columns]
    target = f"{database.ops.quote_name(table)} ({', '.join(names)})"
    count = 0
    with database.cursor() as cursor:
        for chunk in chunks_by_size(rows, size_of_values):
            count += len(chunk)
            if database.vendor == "postgresql":
                with (
                    database.wrap_database_errors,
                    cursor.copy(f"COPY {target} FROM STDIN") as copy,
                ):
                    for row in chunk:
                        copy.write_row(row)
            else:
                marks = ", ".join(["%s"] * len(names))
                cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", chunk)
    return count


def note_growth(rows: int, *models: type[Model]) -> None:
    """Call it after adding about this many rows to each model's table."""
    if rows > MANY_ROWS:
        for model in models:
            refresh_statistics(model)


def refresh_statistics(model: type[Model] | None = None) -> None:
    """Run PostgreSQL's ANALYZE on one model's table, or on all, after writing many rows.

    Until then the query planner takes a new project for empty, and scans it for each look-up.
    """
    if connection.vendor != "postgresql":
        return
    target = ""
    if model:
        long = ("TextField", "JSONField")
        fields = (f for f in model._meta.concrete_fields if f.get_internal_type() not in long)
        columns = ", ".join(f'"{field.column}"' for field in fields)
        target = f"(SKIP_LOCKED) {model._meta.db_table} ({columns})"
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {target}")
