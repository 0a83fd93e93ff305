"""A locked database or a full disk is named, by commands, pages and the API alike."""

import json
import sqlite3
from contextlib import closing, contextmanager

import pytest
from django.db import connection
from knox.models import AuthToken

from accounts.tokens import create_token
from goldsmith_core.outages import FULL, LOCKED, outage_behind
from tests.commands import attempt
from tests.forms import filled
from tests.team import RUBRIC

LONG_RUBRIC = RUBRIC.replace("Wrong.", "Wrong. " * 500).replace("id: helpful", "id: long")


@contextmanager
def locked():
    """Another connection holds the lock that a write needs, and this one does not wait for it."""
    other = connection.copy()
    other.set_autocommit(False)
    with closing(other), connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA busy_timeout = 0")
            other.cursor().execute("BEGIN IMMEDIATE")
        else:
            cursor.execute("SET lock_timeout = 1")
            tables = ", ".join(connection.introspection.table_names())
            other.cursor().execute(f"LOCK {tables} IN EXCLUSIVE MODE")
        yield
    connection.close()


@pytest.fixture
def team(transactional_db, team):
    return team


def test_a_locked_database_gives_503_and_the_same_form_then_acts(team):
    pages, api = team.pages(team.lead), team.api(team.lead)
    form = filled(pages.get("/account/").text, "/account/", "Make a token")
    pages.raise_request_exception = False
    with locked():
        answers = [
            pages.post(*form, HTTP_REFERER="/account/"),
            pages.post("/account/", {"new_token": ""}, HTTP_HX_REQUEST="true"),
            api.post("/api/v1/projects/support/rubrics/", {"definition": LONG_RUBRIC}),
        ]
    for answer in answers:
        assert (answer.status_code, answer["Retry-After"]) == (503, "10")
    assert LOCKED in answers[0].text
    assert '<a href="/account/">Go back to the form' in answers[0].text
    assert (answers[1].text, answers[2].json()) == (LOCKED, {"detail": LOCKED})
    assert pages.post(*form).status_code == 302
    assert AuthToken.objects.count() == 2


def test_a_page_still_opens_when_only_its_session_cannot_be_saved(team):
    pages = team.pages(team.lead)
    pages.post("/account/", {"revoke": create_token(team.lead.user, None)[:15]})
    with locked():
        assert "The token is revoked." in pages.get("/account/").text


def test_a_command_names_a_locked_database_in_one_line(team):
    with locked():
        done = attempt("project", "create", "other", "--json")
    assert (done.exit_code, done.stderr) == (1, f"Error: {LOCKED}\n")
    assert json.loads(done.stdout) == {"error": LOCKED}


def test_a_full_disk_is_known_from_sqlite_and_from_a_file_and_a_bug_is_no_outage():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA max_page_count = 1")
        with pytest.raises(sqlite3.Error) as full:
            database.execute("CREATE TABLE cases (id)")
        with pytest.raises(sqlite3.OperationalError) as bug:
            database.execute("SELECT * FROM nowhere")
    errors = [full.value, OSError(28, "No space left on device"), bug.value, FileNotFoundError(2)]
    assert list(map(outage_behind, errors)) == [FULL, FULL, None, None]
