"""Backup and restore. A backup is a SQLite database, whichever engine it came from, so the
migrations that upgrade a database also open an old backup."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import BinaryField, Model

from accounts.models import Event
from goldsmith.erasure import cases, people
from goldsmith.home import private_file
from goldsmith_core import bulk
from goldsmith_core.database import create_tables, finish_forgetting, known_migrations, snapshot
from goldsmith_core.errors import Refused
from labeling.models.cases import LONG_ROWS_AT_ONCE, OrderedJSONField

MARK = int.from_bytes(b"Gold")  # SQLite's application id, which says that a file is a backup
# A temporary database with no file name, so it disappears even if the process is killed.
NAMELESS = "file:"
# Django fills the first two itself. The others are sign-ins, which need not outlive a move.
FILLED_BY_DJANGO, SIGN_INS = {"auth", "contenttypes"}, {"axes", "sessions"}


def back_up(file: Path) -> int:
    """Write all the data as it was at one moment, and return how many rows that is."""
    if file.exists() and not _is_backup(file):
        raise Refused(f"{file} exists and is not a backup. Choose another name.")
    try:
        while (rows := _written(file)) is None:
            pass
    except (OSError, DatabaseError) as error:
        raise Refused(f"{file} was not written: {error}") from error
    finish_forgetting()
    return rows


def _written(file: Path) -> int | None:
    """None, and no file, if something was erased meanwhile: the copy would still hold it."""
    with TemporaryDirectory(dir=file.parent, prefix=f"{file.name}.unfinished-") as folder:
        draft = private_file(Path(folder) / "backup")
        with _opened(draft) as backup:
            create_tables(backup)
            backup.cursor().execute(f"PRAGMA application_id = {MARK}")
            with snapshot(), transaction.atomic(backup.alias):
                erased = _erasures()
                rows = _copy(connection, backup)
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if _erasures() != erased:
            return None
        draft.replace(file)
    return rows


def _erasures() -> int:
    return Event.objects.filter(action__in=[cases.ACTION, people.ACTION]).count()


def restore(file: Path, *, overwrite: bool) -> int:
    """Replace all the data, in one transaction: a restore that fails changes nothing."""
    if not _is_backup(file):
        raise Refused(f"{file} is not a Goldsmith backup, or is damaged.")
    with _opened(NAMELESS) as backup:  # a copy, since migrations must not change the backup itself
        _copy_intact(file, backup)
        if MigrationRecorder(backup).applied_migrations().keys() - known_migrations():
            raise Refused(f"{file} is from a later Goldsmith. Upgrade this one first.")
        call_command("migrate", database=backup.alias, verbosity=0, skip_checks=True)
        with transaction.atomic():
            _empty(overwrite)
            rows = _copy(backup, connection)
            _run(connection.ops.sequence_reset_sql(no_style(), _models(SIGN_INS)))
    bulk.refresh_statistics()
    return rows


def _reading(file: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True))


def _is_backup(file: Path) -> bool:
    try:
        with _reading(file) as database:
            return database.execute("PRAGMA application_id").fetchone() == (MARK,)
    except sqlite3.Error:
        return False


def _copy_intact(file: Path, copy: Any) -> None:
    copy.ensure_connection()
    try:
        with _reading(file) as source:
            source.backup(copy.connection)
            [finding] = copy.connection.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.Error as error:
        finding = str(error)
    if finding != "ok":
        raise Refused(f"{file} is damaged: {finding}")


@contextmanager
def _opened(file: Path | str) -> Iterator[Any]:
    options = {"init_command": "PRAGMA synchronous=OFF; PRAGMA journal_mode=MEMORY"}
    described = {"ENGINE": "django.db.backends.sqlite3", "NAME": file, "OPTIONS": options}
    connections.settings["backup"] = connections.settings["default"] | described
    try:
        yield connections["backup"]
    finally:
        connections["backup"].close()
        del connections["backup"], connections.settings["backup"]


def _models(left_out: set[str]) -> list[type[Model]]:
    every = apps.get_models(include_auto_created=True)
    return [m for m in every if m._meta.app_label not in left_out | FILLED_BY_DJANGO]


def _empty(overwrite: bool) -> None:
    # A worker's heartbeat and the set-up link appear as soon as a new installation starts.
    own = [m for m in _models(SIGN_INS) if m.__name__ not in ("Worker", "Link")]
    if not overwrite and any(model._base_manager.exists() for model in own):
        raise Refused(
            "This database holds data, all of which a restore would replace. "
            "Back it up, then add --overwrite."
        )
    _run(connection.ops.sql_flush(no_style(), [m._meta.db_table for m in _models(set())]))


def _run(statements: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def _copy(source: Any, target: Any) -> int:
    """Copy rows without calling `save`, which would give each a new creation time."""
    count = 0
    for model in _models(SIGN_INS):
        fields = model._meta.concrete_fields
        rows = model._base_manager.using(source.alias).values_list(*(f.attname for f in fields))
        prepared = (
            [
                field.get_db_prep_save(value, target)
                for field, value in zip(fields, row, strict=True)
            ]
            for row in rows.order_by("pk").iterator(_rows_at_once(model))
        )
        columns = [str(field.column) for field in fields]
        count += bulk.write(model._meta.db_table, columns, prepared, target)
    return count


def _rows_at_once(model: type[Model]) -> int:
    fields = model._meta.concrete_fields
    if any(isinstance(field, BinaryField) for field in fields):
        return 1
    return LONG_ROWS_AT_ONCE if any(isinstance(f, OrderedJSONField) for f in fields) else 500
