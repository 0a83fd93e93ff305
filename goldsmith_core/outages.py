"""Telling a database or disk that cannot be used just now from a fault in the program."""

import errno
import sqlite3

LOCKED = "The database is locked by other work. Try again in a moment."
FULL = "The disk is full. Free some space on the server, then try again."
UNWRITABLE = "The database cannot be written. Check that its disk has space and is writable."
AWAY = "The database cannot be reached. Check that it is running, then try again."

SQLITE_CODES = {
    sqlite3.SQLITE_BUSY: LOCKED,
    sqlite3.SQLITE_LOCKED: LOCKED,
    sqlite3.SQLITE_FULL: FULL,
    sqlite3.SQLITE_IOERR: UNWRITABLE,
    sqlite3.SQLITE_READONLY: UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: UNWRITABLE,
}
# By how the SQLSTATE starts. A connection that fails has none.
POSTGRES_STATES = {
    ("55P03", "40P01", "40001"): LOCKED,
    ("53100",): FULL,
    ("58030", "25006"): UNWRITABLE,
    ("08", "53300", "57P"): AWAY,
}


def outage_behind(error: BaseException | None) -> str | None:
    """One line that names the outage, if one caused this error or an error that led to it."""
    while error is not None:
        if cause := _named(error):
            return cause
        error = error.__cause__ or error.__context__
    return None


def _named(error: BaseException) -> str | None:
    if isinstance(error, OSError):
        return FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else None
    if isinstance(error, sqlite3.Error):
        # The low byte of an extended code is the primary code.
        return SQLITE_CODES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
    import psycopg  # only now, since it slows the start of every command

    if isinstance(error, psycopg.Error):
        if not (state := error.sqlstate):
            return AWAY if isinstance(error, psycopg.OperationalError) else None
        return next((c for starts, c in POSTGRES_STATES.items() if state.startswith(starts)), None)
    return None
