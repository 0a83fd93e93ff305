"""Preparing the database, and reading it whole."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from goldsmith_core.errors import Refused


def prepare_database() -> None:
    try:
        with FileLock(settings.HOME / "migrate.lock"):
            if connection.vendor == "sqlite" and not connection.introspection.table_names():
                _create_tables()
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, skip_checks=True)
    except OperationalError as error:
        raise Refused(f"The database cannot be used: {error}") from error


def _create_tables() -> None:
    """From today's models, in one transaction. Running every migration takes several seconds.

    So a migration must not add rows or raw SQL that an empty installation needs.
    """
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            editor.create_model(model)
        call_command("migrate", fake=True, verbosity=0, skip_checks=True)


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
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
