import sqlite3
from contextlib import closing
from threading import Thread

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections
from django.test.utils import CaptureQueriesContext

from accounts.tokens import create_token
from goldsmith.backups import _opened
from tests.backups import contents
from tests.blindness.world import World
from tests.commands import attempt, run

pytestmark = pytest.mark.usefixtures("backups_allowed")


def slugs():
    return [project["slug"] for project in run("project", "list")]


@pytest.mark.slow
@pytest.mark.both_engines
def test_a_project_moves_whole_to_an_empty_database_and_work_goes_on(tmp_path):
    create_token(World(0).lead.user, None)
    run("backup", backup := tmp_path / "first.backup")
    call_command("flush", interactive=False)  # which also starts the ids again from 1
    run("restore", backup)
    run("backup", again := tmp_path / "again.backup")
    assert contents(again) == contents(backup)
    assert len(contents(backup)["labeling_label"]) > 10
    assert again.stat().st_mode & 0o077 == 0
    assert run("member", "add", "support", "late@example.com", "--role", "reviewer")
    assert run("verify") == {"ok": True, "problems": []}


def test_restore_replaces_data_only_when_told_and_only_with_a_sound_backup(team, tmp_path):
    team.labelled("weak", "good")
    run("backup", backup := tmp_path / "sound.backup")
    run("project", "create", "mine")
    (cut := tmp_path / "cut.backup").write_bytes(backup.read_bytes()[:100_000])
    (later := tmp_path / "later.backup").write_bytes(backup.read_bytes())
    with closing(sqlite3.connect(later)) as database, database:
        database.execute(
            "INSERT INTO django_migrations VALUES (NULL, 'labeling', '9', '2030-01-01')"
        )
    for arguments, why in [
        ([backup], "--overwrite"),
        ([cut, "--overwrite"], "damaged"),
        ([later, "--overwrite"], "later Goldsmith"),
    ]:
        refused = attempt("restore", *arguments)
        assert (refused.exit_code, why in refused.stderr) == (1, True), refused.stderr
    assert sorted(slugs()) == ["mine", "support"]
    run("restore", backup, "--overwrite")
    assert slugs() == ["support"]


@pytest.mark.slow
def test_a_restore_has_no_copy_on_disk_that_a_kill_could_leave(team, tmp_path):
    run("backup", backup := tmp_path / "sound.backup")
    files = []

    def look(execute, sql, *rest):
        if sql.startswith("INSERT") and not files:
            files.extend(connections["backup"].connection.execute("PRAGMA database_list"))
        return execute(sql, *rest)

    with connection.execute_wrapper(look):
        run("restore", backup, "--overwrite")
    assert {file for _, _, file in files} == {""}


def test_a_backup_never_replaces_another_kind_of_file(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Mine.")
    assert attempt("backup", notes).exit_code == 1
    assert notes.read_text() == "Mine."


@pytest.mark.slow
@pytest.mark.both_engines
def test_an_erasure_does_not_wait_for_a_backup_and_the_backup_lacks_its_text(team, tmp_path):
    team.add_case(key="private", input="Who?", actual_output="Call 555-0199.")
    said = []

    def erase():
        said.append(attempt("erase", "case", "support", "private", "--reason", "Asked.").stdout)
        connections.close_all()

    def erase_meanwhile(execute, sql, *rest):
        if 'FROM "labeling_label"' in sql and not said:
            (thread := Thread(target=erase)).start()
            thread.join()  # which would never end if the erasure waited for this reader
        return execute(sql, *rest)

    with connection.execute_wrapper(erase_meanwhile):
        run("backup", backup := tmp_path / "team.backup")
    assert "under way starts again" in said[0]
    for file in (backup, *settings.HOME.glob("*.sqlite3*")):
        assert b"555-0199" not in file.read_bytes()


@pytest.mark.slow
def test_migrating_a_backup_leaves_the_database_alone(team, tmp_path):
    """A data migration that forgot `schema_editor.connection` would change the live data."""
    with CaptureQueriesContext(connection) as made, _opened(tmp_path / "empty") as backup:
        call_command("migrate", database=backup.alias, verbosity=0, skip_checks=True)
    assert made.captured_queries == []
