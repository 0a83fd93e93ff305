"""A large change that is all or nothing, and holds up other writers only for a moment.

SQLite has one writer at a time, so an import cannot be one long transaction. It has two steps:

1. *Prepare*, with no lock. Read, check, and put the new rows in temporary tables. No other
   connection can see those, and they vanish with a process that is killed.
2. *Commit*, in one short transaction. Make sure that nothing has changed which the first step
   relied on, and copy the rows over with one statement a table. Otherwise prepare again.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import count
from typing import Any, TypeVar

from django.db import DatabaseError, connection, transaction
from django.db.models import Model

from accounts.models import Project
from accounts.projects import lock_project
from goldsmith_core import bulk
from goldsmith_core.bulk import refresh_statistics
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Conflict

T = TypeVar("T")

TRIES_WITHOUT_A_LOCK = 3
MANY_ROWS = 3_000
COMMIT_CACHE_KB = 64_000
# Any line in the audit trail means that the project may have changed, except these frequent ones.
# They change nothing, or only single case reviews, which `StagedReviews` compares one by one.
HARMLESS_ACTIONS = (
    *("ruled", "excluded a case", "reopened a ruling", "answered a product question"),
    *("asked for one more label", "excluded a broken case", "dismissed a report"),
    *("invited", "made a token"),
)

_numbers = count(1)


class Changed(Conflict):
    def __init__(self) -> None:
        super().__init__("The project kept changing meanwhile, so nothing was done. Try again.")


def in_two_steps(
    project: Project,
    prepare: Callable[["Staging"], Callable[[], T]],
    finish: Callable[[T], None] | None = None,
) -> T:
    """`prepare` writes to staged tables alone, and returns the function that commits.

    `finish` gets the outcome inside the commit's transaction, to add to it or to roll it back.
    """

    def attempt() -> T:
        with _staging() as staging:
            before = _changes_to(project)
            commit = prepare(staging)
            with _tuned_for_copying(), transaction.atomic():
                lock_project(project)
                if _changes_to(project) != before:
                    raise Changed
                outcome = commit()
                if finish:
                    finish(outcome)
        staging.refresh_statistics()
        return outcome

    # A pooler keeps temporary tables for one transaction only. On PostgreSQL it blocks nobody.
    one_connection = transaction.atomic if connection.vendor == "postgresql" else nullcontext
    for _ in range(TRIES_WITHOUT_A_LOCK):
        with one_connection(), suppress(Changed):
            return attempt()
    with transaction.atomic():
        lock_project(project)
        return attempt()


def _changes_to(project: Project) -> int:
    events = project.events.exclude(action__in=HARMLESS_ACTIONS)
    return events.exclude(action__startswith="exported").count()


class Staged:
    """A temporary table of rows that are meant for a model. In SQL its alias is `staged`."""

    def __init__(self, model: type[Model], fields: Sequence[str], extra: Mapping[str, str]) -> None:
        self.model, self.fields, self.rows = model, fields, 0
        self.name = f"staged_{next(_numbers)}"
        own = {field.name: field for field in model._meta.concrete_fields}
        types = {str(own[name].column): own[name].db_type(connection) for name in fields}
        self.columns = [*types, *extra]
        place = "integer" if connection.vendor == "sqlite" else "bigserial"
        columns = ", ".join(f'"{name}" {kind}' for name, kind in (types | dict(extra)).items())
        run(f"CREATE TEMPORARY TABLE {self.name} (place {place} PRIMARY KEY, {columns})")

    def add(self, rows: Iterable[tuple[Any, ...]]) -> None:
        """Each has the fields as the database stores them, and then the extra columns."""
        listed = list(rows)
        self.rows += len(listed)
        # Outside a transaction SQLite would commit each row. A savepoint takes no write lock.
        with _savepoint():
            bulk.write(self.name, self.columns, listed)

    def remove(self, column: str, values: Iterable[Any]) -> None:
        for chunk in chunks(values):
            self.rows -= run(f'DELETE FROM {self.name} WHERE "{column}" IN {marks(chunk)}', chunk)

    def copy(
        self,
        same: Mapping[str, Any],
        computed: Mapping[str, str] | None = None,
        joins: str = "",
        on_conflict: str = "",
    ) -> None:
        """Insert the rows into the model's table, in their order.

        `same` has the fields that all rows share. `computed` gives fields as SQL, which can use
        the tables in `joins`. Every other field is staged, or else gets its default.
        """
        if not self.rows:
            return
        model, computed = self.model, computed or {}
        staged = [bulk.column_of(model, name) for name in self.fields if name not in same]
        selected = {column: f'staged."{column}"' for column in staged}
        selected |= {bulk.column_of(model, name): sql for name, sql in computed.items()}
        constants = {bulk.column_of(model, name): value for name, value in same.items()}
        constants |= bulk.defaults_of(model, besides=[*self.fields, *same, *computed])
        selected |= dict.fromkeys(constants, "%s")
        columns = ", ".join(f'"{column}"' for column in selected)
        # Any error ends the whole transaction, so SQLite need not be able to undo this part alone.
        insert = "INSERT OR FAIL" if connection.vendor == "sqlite" else "INSERT"
        run(
            f"{insert} INTO {model._meta.db_table} ({columns}) "
            f"SELECT {', '.join(selected.values())} "
            f"FROM {self.name} staged {joins or 'WHERE true'} ORDER BY staged.place {on_conflict}",
            [constants[column] for column in selected if column in constants],
        )


class Staging:
    """The temporary tables of one attempt."""

    def __init__(self) -> None:
        self.tables: list[Staged] = []

    def table(self, model: type[Model], *fields: str, **extra: str) -> Staged:
        """`extra` gives further columns, each with its SQL type."""
        self.tables.append(Staged(model, fields, extra))
        return self.tables[-1]

    def refresh_statistics(self) -> None:
        for staged in self.tables:
            if staged.rows > MANY_ROWS:
                refresh_statistics(staged.model)


def run(sql: str, params: Sequence[Any] = ()) -> int:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return int(cursor.rowcount)


def column(sql: str, params: Sequence[Any] = ()) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return [value for (value,) in cursor.fetchall()]


def marks(values: Sequence[Any]) -> str:
    return f"({', '.join(['%s'] * len(values))})"


@contextmanager
def _staging() -> Iterator[Staging]:
    staging = Staging()
    try:
        yield staging
    finally:
        for staged in staging.tables:
            # After a failure this may fail too. The table then goes with the connection.
            with suppress(DatabaseError):
                run(f"DROP TABLE {staged.name}")


@contextmanager
def _savepoint() -> Iterator[None]:
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    run("SAVEPOINT staging")
    try:
        yield
    finally:
        with suppress(DatabaseError):  # a full disk has ended the transaction already
            run("RELEASE staging")


@contextmanager
def _tuned_for_copying() -> Iterator[None]:
    """Shortens SQLite's commit, for which every other writer waits.

    With its usual cache of 2 MB it would write an index's pages again and again. Foreign keys need
    no check: each id was read from its table, and any deletion since then raises `Changed`.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    [usual] = column("PRAGMA cache_size")
    run(f"PRAGMA cache_size = -{COMMIT_CACHE_KB}")
    try:
        with connection.constraint_checks_disabled():
            yield
    finally:
        run(f"PRAGMA cache_size = {usual}")
