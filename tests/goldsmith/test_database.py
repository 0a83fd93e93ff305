import sqlite3
from contextlib import closing

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from tests.commands import attempt
from tests.installation import Installation


def shape(database):
    """Each table's columns, indexes and foreign keys, and the migrations on record."""

    def rows(sql, *values):
        return sorted(database.execute(sql, values).fetchall(), key=repr)

    def indexes(table):
        listed = rows('SELECT name, "unique", partial FROM pragma_index_list(?)', table)
        columns = "SELECT seqno, name FROM pragma_index_info(?)"
        return sorted((rows(columns, name), *kind) for name, *kind in listed)

    tables = {
        table: (
            rows('SELECT name, type, "notnull", dflt_value FROM pragma_table_info(?)', table),
            rows('SELECT "from", "table" FROM pragma_foreign_key_list(?)', table),
            indexes(table),
            sql.count("CHECK"),
        )
        for table, sql in rows("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
    }
    triggers = rows("SELECT name FROM sqlite_master WHERE type IN ('trigger', 'view')")
    return tables, triggers, rows("SELECT app, name FROM django_migrations")


@pytest.mark.slow
def test_a_new_sqlite_database_is_the_same_as_a_migrated_one(db, tmp_path):
    Installation(tmp_path, {"DATABASE_URL": "", "REDIS_URL": ""}).run("project", "list")
    with closing(sqlite3.connect(tmp_path / "goldsmith.sqlite3")) as new:
        assert shape(new) == shape(connection.connection)


def test_a_database_that_a_later_version_upgraded_is_refused(team):
    pages = team.pages(team.first)
    assert pages.get("/healthz").status_code == 200
    MigrationRecorder(connection).record_applied("labeling", "9999_later")
    refused = attempt("project", "create", "late")
    assert (refused.exit_code, "later Goldsmith" in refused.stderr) == (1, True)
    for address in ("/healthz", "/p/support/", "/api/v1/projects/"):
        page = pages.get(address)
        assert (page.status_code, "Restart this one" in page.text) == (503, True)
