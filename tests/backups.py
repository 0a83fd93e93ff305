"""Reading a backup, to compare it with another."""

import sqlite3
from contextlib import closing


def contents(file):
    """Every row of a backup, but for what Django writes as it creates one."""
    with closing(sqlite3.connect(file)) as database:
        names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        own = [name for [name] in names if not name.startswith(("django_", "sqlite_", "auth_"))]
        return {
            name: list(map(same_json, database.execute(f"SELECT * FROM {name}"))) for name in own
        }


def same_json(row):
    """PostgreSQL reorders the keys of JSON whose order means nothing."""
    return [sorted(v) if isinstance(v, str) and v[:1] in ("{", "[") else v for v in row]
