"""What a released version stored opens whole.

Each archive in tests/released was written by that version. It has a `backup` of the blindness
tests' world and the folder of its second `release`. The one with checks also has the `database`
itself, and three more projects whose judges that version called verified.
"""

import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from goldens.gate import gate
from tests import commands
from tests.backups import same_json
from tests.installation import Installation

RELEASED = Path(__file__).parents[1] / "released"
WITH_CHECKS = RELEASED / "0.1.0-with-checks.tar.xz"


def unpacked(archive, folder):
    with tarfile.open(archive) as opened:
        opened.extractall(folder, filter="data")
    return folder


def files_in(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def assert_whole(run, stored):
    """Every row is there, with the value that it had in each of its columns."""
    run("backup", again := stored / "again")
    with (
        closing(sqlite3.connect(stored / "backup")) as then,
        closing(sqlite3.connect(again)) as now,
    ):
        tables = [
            name for [name] in then.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        assert then.execute("SELECT count(*) FROM labeling_label").fetchone()[0] > 10
        for table in (
            name for name in tables if not name.startswith(("django_", "sqlite_", "auth_"))
        ):
            columns = ", ".join(
                f'{table}."{row[1]}"' for row in then.execute(f"PRAGMA table_info({table})")
            )
            # A round's number of cases was a stored total, and is now worked out.
            kept = "WHERE name NOT LIKE 'round/%/cases'" if table == "labeling_tally" else ""
            query = f"SELECT {columns} FROM {table} {kept} ORDER BY 1"
            rows = [list(map(same_json, database.execute(query))) for database in (then, now)]
            assert rows[1] == rows[0], table
    assert run("verify") == {"ok": True, "problems": []}
    run("release", "support", "--judge", "recorded", "--version", 2, "--out", stored / "out")
    assert files_in(stored / "out") == files_in(stored / "release")


@pytest.mark.slow
def test_a_database_is_upgraded_by_the_first_command(tmp_path):
    stored = unpacked(WITH_CHECKS, tmp_path / "stored")
    laptop = Installation(tmp_path / "home", {"DATABASE_URL": "", "REDIS_URL": ""})
    laptop.home.mkdir()
    shutil.copy(stored / "database", laptop.home / "goldsmith.sqlite3")
    assert_whole(laptop.run, stored)
    assert not laptop.run("calibrate", "filtered", "--judge", "recorded", "--show")["verified"]
    assert laptop.run("calibrate", "sampled", "--judge", "recorded", "--show")["verified"]


@pytest.mark.slow
def test_the_first_backup_restores_whole(installation, tmp_path):
    stored = unpacked(RELEASED / "0.1.0.tar.xz", tmp_path / "stored")
    installation.run("restore", stored / "backup")
    assert_whole(installation.run, stored)


@pytest.mark.slow
@pytest.mark.both_engines
def test_a_backup_restores_whole_and_a_check_that_broke_todays_rules_says_so(
    installation, tmp_path
):
    stored = unpacked(WITH_CHECKS, tmp_path / "stored")
    installation.run("restore", stored / "backup")
    assert_whole(run := installation.run, stored)

    sampled = run("calibrate", "sampled", "--judge", "recorded", "--max-false-pass", 0.25)
    assert (sampled["verified"], sampled["check"]["number"]) == (True, 1)
    assert sampled["verdict"].endswith("the unnamed batch before more cases were added to it.")

    filtered = run("calibrate", "filtered", "--judge", "recorded", "--show")
    assert not filtered["verified"]
    assert "40 held-out cases from neither a whole batch nor a random sample" in filtered["verdict"]

    retried = run(
        "release", "retried", "--judge", "helper", "--version", 1, "--out", tmp_path / "r"
    )
    assert not retried["verified"]
    assert "no score on 4 held-out cases until it was run again" in retried["verdict"]
    assert files_in(tmp_path / "r") == files_in(stored / "release-of-a-geval-judge")


def test_the_gate_reads_an_earlier_release_folder(tmp_path, time_machine):
    time_machine.move_to("2027-01-01")
    stored = unpacked(WITH_CHECKS, tmp_path)
    assert gate(stored / "release-of-a-geval-judge").problems == []
    assert commands.attempt("gate", stored / "release").exit_code == 1
