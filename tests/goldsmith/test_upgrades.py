"""What a released version stored opens whole.

Each archive in tests/released has a `backup` of the blindness tests' world and the folder of its
second `release`, both written by that version.
"""

import shutil
import tarfile
from pathlib import Path

import pytest

from tests.backups import contents
from tests.installation import Installation

ARCHIVES = sorted((Path(__file__).parents[1] / "released").glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name.removesuffix(".tar.xz"))
def stored(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    return tmp_path / "stored"


def files_in(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def assert_whole(installation, stored):
    installation.run("backup", again := stored / "again")
    then, now = contents(stored / "backup"), contents(again)
    assert len(then["labeling_label"]) > 10
    for table, rows in then.items():
        # A later version may add columns, which come last.
        assert [row[: len(rows[0])] if rows else row for row in now[table]] == rows, table
    assert installation.run("verify") == {"ok": True, "problems": []}
    installation.run(
        "release", "support", "--judge", "recorded", "--version", 2, "--out", stored / "out"
    )
    assert files_in(stored / "out") == files_in(stored / "release")


@pytest.mark.slow
@pytest.mark.both_engines
def test_a_backup_restores_and_its_release_exports_to_the_same_bytes(installation, stored):
    installation.run("restore", stored / "backup")
    assert_whole(installation, stored)


def test_a_database_is_upgraded_by_the_first_command(stored, tmp_path):
    laptop = Installation(tmp_path / "home", {"DATABASE_URL": "", "REDIS_URL": ""})
    laptop.home.mkdir()
    shutil.copy(stored / "backup", laptop.home / "goldsmith.sqlite3")
    assert_whole(laptop, stored)
