import sqlite3
from contextlib import closing

import pytest

from tests.backups import contents
from tests.installation import Installation

FILL = """
from tests.blindness.world import World
from accounts.tokens import create_token
create_token(World(0).lead.user, None)
"""


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """Of a laptop's SQLite project with something in every state."""
    folder = tmp_path_factory.mktemp("laptop")
    laptop = Installation(folder / "home", {"DATABASE_URL": "", "REDIS_URL": ""})
    filled = laptop.attempt("manage", "shell", "-c", FILL)
    assert filled.returncode == 0, filled.stderr
    laptop.run("backup", file := folder / "laptop.backup")
    return file


def test_a_laptops_project_moves_whole_to_this_engine_and_work_goes_on(
    installation, backup, tmp_path
):
    installation.run("restore", backup)
    installation.run("backup", again := tmp_path / "again.backup")
    assert contents(again) == contents(backup)
    assert len(contents(backup)["labeling_label"]) > 10
    assert again.stat().st_mode & 0o077 == 0
    assert installation.run("member", "add", "support", "late@example.com", "--role", "reviewer")
    assert installation.run("verify") == {"ok": True, "problems": []}


def test_restore_replaces_data_only_when_told_and_only_with_a_sound_backup(
    installation, backup, tmp_path
):
    installation.run("project", "create", "mine")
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
        refused = installation.attempt("restore", *arguments)
        assert (refused.returncode, why in refused.stderr) == (1, True), refused.stderr
    assert [project["slug"] for project in installation.run("project", "list")] == ["mine"]
    installation.run("restore", backup, "--overwrite")
    assert "mine" not in [project["slug"] for project in installation.run("project", "list")]


def test_a_backup_never_replaces_another_kind_of_file(installation, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Mine.")
    assert installation.attempt("backup", notes).returncode == 1
    assert notes.read_text() == "Mine."
