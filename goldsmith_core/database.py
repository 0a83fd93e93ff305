"""Preparing the database, and reading it whole."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, OperationalError, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.http import HttpRequest, HttpResponse
from filelock import FileLock

from goldsmith_core.errors import Refused
from goldsmith_core.web.unavailable import unavailable

OLD_PAGES = "old-pages"  # a file in the home, while the log holds erased rows
LATER = (
    "A later Goldsmith has upgraded the database. Restart this one if you have upgraded it, or "
    "else upgrade it."
)


def prepare_database() -> None:
    try:
        with FileLock(settings.HOME / "migrate.lock"):
            if connection.vendor == "sqlite" and not connection.introspection.table_names():
                create_tables(connections["default"])
            executor = MigrationExecutor(connection)
            if executor.loader.applied_migrations.keys() - known_migrations():
                raise Refused(LATER)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, skip_checks=True)
    except OperationalError as error:
        raise Refused(f"The database cannot be used: {error}") from error


@cache
def known_migrations() -> frozenset[tuple[str, str]]:
    """Those of the code that this process runs. An upgrade may replace the files later."""
    return frozenset(MigrationLoader(None).disk_migrations)


def is_from_a_later_version() -> bool:
    last = MigrationRecorder(connection).migration_qs.order_by("pk").values_list("app", "name")
    return not known_migrations().issuperset(last.reverse()[:1])


def refuse_later_database(
    answer: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware for a server that goes on running while its database is upgraded."""
    known_migrations()

    def middleware(request: HttpRequest) -> HttpResponse:
        with suppress(DatabaseError):  # the view names an outage
            if is_from_a_later_version():
                return unavailable(request, LATER)
        return answer(request)

    return middleware


def create_tables(database: BaseDatabaseWrapper) -> None:
    """From today's models, in one transaction. Running every migration takes several seconds.

    So a migration must not add rows or raw SQL that an empty installation needs.
    """
    with database.schema_editor() as editor:
        for model in apps.get_models():
            editor.create_model(model)
        call_command("migrate", database=database.alias, fake=True, verbosity=0, skip_checks=True)


def without_jit(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """PostgreSQL takes 100 ms to compile a query that it guesses is long, each time it is asked."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")


@contextmanager
def snapshot() -> Iterator[None]:
    """A transaction that reads the data as it was at one moment, and holds up no writer."""
    if connection.in_atomic_block:
        yield
        return
    with ExitStack() as stack:
        if connection.vendor == "sqlite":
            with _beginning_as_a_reader():
                stack.enter_context(transaction.atomic())
        else:
            stack.enter_context(transaction.atomic())
            cursor = stack.enter_context(connection.cursor())
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


@contextmanager
def _beginning_as_a_reader() -> Iterator[None]:
    """Every other transaction on SQLite takes the write lock as it begins."""
    sqlite: Any = connections["default"]
    sqlite.ensure_connection()  # which sets the mode
    usual, sqlite.transaction_mode = sqlite.transaction_mode, "DEFERRED"
    try:
        yield
    finally:
        sqlite.transaction_mode = usual


def outside_the_transaction(write: Callable[[], None]) -> None:
    """Make a write that others see at once, although this thread's transaction goes on."""
    if connection.vendor != "postgresql":  # SQLite would wait for that transaction
        return write()
    with ThreadPoolExecutor(1) as thread:  # each thread has its own connection
        written = thread.submit(write)
        thread.submit(connections.close_all)
    return written.result()


def forget_old_pages() -> None:
    """After an erasure: SQLite's write-ahead log still holds the rows as they were."""
    if connection.vendor == "sqlite":
        (settings.HOME / OLD_PAGES).touch()
        finish_forgetting()


def finish_forgetting() -> None:
    """Empty the log if an erasure asked for that, unless a long reader still needs it.

    Waiting for that reader would hold up every writer, so a worker and a backup try again later.
    """
    if not (asked := settings.HOME / OLD_PAGES).exists():
        return
    asked.unlink(missing_ok=True)
    with connection.cursor() as cursor:
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 200")
        try:
            is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
    if is_busy:
        asked.touch()
