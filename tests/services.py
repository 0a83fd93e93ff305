"""PostgreSQL and Redis, when TEST_DATABASE_URL and TEST_REDIS_URL name servers for tests."""

import os
import secrets
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import redis

POSTGRES = os.environ.get("TEST_DATABASE_URL", "")
REDIS = os.environ.get("TEST_REDIS_URL", "")


def database_url(name):
    return POSTGRES and urlsplit(POSTGRES)._replace(path=f"/{name}").geturl()


def redis_url(index):
    """Each of pytest-xdist's workers has two Redis databases: its own, and an installation's."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    return REDIS and urlsplit(REDIS)._replace(path=f"/{2 * worker + index}").geturl()


@contextmanager
def empty_servers(template="", *, postgres=True):
    """DATABASE_URL and REDIS_URL for a new installation; both empty on SQLite.

    `template` is the URL of a database to copy.
    """
    if not postgres:
        yield {"DATABASE_URL": "", "REDIS_URL": ""}
        return
    name = f"goldsmith_test_{secrets.token_hex(4)}"
    if REDIS:
        redis.Redis.from_url(redis_url(1)).flushdb()
    _administer(f"CREATE DATABASE {name} TEMPLATE {urlsplit(template).path[1:] or 'template1'}")
    try:
        yield {"DATABASE_URL": database_url(name), "REDIS_URL": redis_url(1)}
    finally:
        _administer(f"DROP DATABASE {name} WITH (FORCE)")


def _administer(statement):
    if POSTGRES:
        with psycopg.connect(POSTGRES, autocommit=True) as connection:
            connection.execute(statement)
