"""What a released version stored opens whole.

Each archive in tests/released was written by the version that it is named for. It has a `backup`,
and the folder of the second `release` of the project `support`.

In those of 0.1.0, `support` is the blindness tests' world. The one with checks also has the
`database` itself, and three more projects whose judges that version called verified.

That of 9e4f94d has the `database`, two more release folders, and these projects:

support  The imported judge `recorded`, verified by a check that chose its threshold. Its watch has
         six weeks: a fall in the fourth, an open sample in the fifth and a regression golden in
         the sixth. One upload is done, and one is a preview.
fixed    A check of a fixed threshold, which met its limits.
raised   A check of a fixed threshold, with both limits raised to its bounds afterwards. Released.
geval    The GEval judge `helper`: runs, kinds of failure, an accepted improvement, a check, a
         release and a watch.
agent    Assessed conversations, and a judge whose prompt for the case a1 is in `prompt.json`.
desk     Labels from the desk and an import, each kind of ruling, an erased case, a change of
         wording, and majorities with one person's two readings. Round 12 was closed early and got
         a late label. Round 13 was raised from one reviewer to two, and is open.
"""

import json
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
WITH_A_WATCH = RELEASED / "9e4f94d.tar.xz"
ADDED_TO = {"accounts_event", "adjudication_ruling", "labeling_tally"}  # by migrations
# Columns that migrations replace.
CONVERTED = {"calibration_check": ["replaced_errors"], "exchange_upload": ["name"]}
# By table: the rows that migrations change on purpose, and the columns that they change in them.
CHANGED_SINCE_9E4F94D = {
    "calibration_check": ("max_false_pass IS NULL", {"max_false_pass", "max_false_fail"}),
    "labeling_sheet": (
        "round_id IN (SELECT id FROM labeling_round WHERE number = 13) "
        "OR case_id IN (SELECT id FROM labeling_case WHERE key = 'outvoted')",
        {"one_is_enough", "standing"},
    ),
    "labeling_slot": ("second AND state = 'open'", {"second", "holder_id", "lease_until"}),
}
# By column that migrations add a key to or drop: what must stay the same of it.
KEPT_OF = {
    "judge_judge.written": "json_remove(written, '$.reads_rubric')",
    "workbench_improvement.outcome": "json_remove(outcome, '$.test.thresholds')",
    "workbench_improvement.holder": "NULL",
    "workbench_paidreply.case_id": "NULL",
    "workbench_paidreply.score": "NULL",
}


def unpacked(archive, folder):
    with tarfile.open(archive) as opened:
        opened.extractall(folder, filter="data")
    return folder


def laptop_with(database, home):
    home.mkdir()
    shutil.copy(database, home / "goldsmith.sqlite3")
    return Installation(home, {"DATABASE_URL": "", "REDIS_URL": ""})


def files_in(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def assert_whole(run, stored, changed=None):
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
            columns = [row[1] for row in then.execute(f"PRAGMA table_info({table})")]
            columns = [name for name in columns if name not in CONVERTED.get(table, ())]
            # A round's number of cases was a stored total, and is now worked out.
            kept = "WHERE name NOT LIKE 'round/%/cases'" if table == "labeling_tally" else ""
            which, altered = (changed or {}).get(table, ("false", ()))
            ids = [row[0] for row in then.execute(f"SELECT * FROM {table} WHERE {which}")]
            listed = ", ".join(
                f'iif(id IN ({", ".join(map(str, ids))}), NULL, "{name}")'
                if name in altered
                else KEPT_OF.get(f"{table}.{name}", f'{table}."{name}"')
                for name in columns
            )
            query = f"SELECT {listed} FROM {table} {kept} ORDER BY 1"
            before, after = (list(map(same_json, each.execute(query))) for each in (then, now))
            assert (after[: len(before)] if table in ADDED_TO else after) == before, table
        names = then.execute("SELECT name FROM exchange_upload ORDER BY id").fetchall()
        listed = now.execute("SELECT names FROM exchange_upload ORDER BY id")
        assert [tuple(json.loads(each)) for [each] in listed] == names
    assert run("verify") == {"ok": True, "problems": []}
    run("release", "support", "--judge", "recorded", "--version", 2, "--out", stored / "out")
    assert files_in(stored / "out") == files_in(stored / "release")


@pytest.mark.slow
def test_a_database_is_upgraded_by_the_first_command(tmp_path):
    stored = unpacked(WITH_CHECKS, tmp_path / "stored")
    laptop = laptop_with(stored / "database", tmp_path / "home")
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
    assert sampled["verdict"].endswith("the main batch before more cases were added to it.")

    filtered = run("calibrate", "filtered", "--judge", "recorded", "--show")
    assert not filtered["verified"]
    assert "40 held-out cases from neither a whole batch nor a random sample" in filtered["verdict"]

    retried = run(
        "release", "retried", "--judge", "helper", "--version", 1, "--out", tmp_path / "r"
    )
    assert not retried["verified"]
    assert "no score on 4 held-out cases until it was run again" in retried["verdict"]
    assert files_in(tmp_path / "r") == files_in(stored / "release-of-a-geval-judge")


def gold_at_the_desk(run, folder):
    run("export", "gold", "desk", "--out", file := folder / "gold.json")
    goldens = json.loads(file.read_text())
    return {each["name"]: each["additional_metadata"]["gold"]["settled"] for each in goldens}


@pytest.mark.slow
def test_a_database_of_9e4f94d_opens_whole_and_its_judges_keep_their_prompts(tmp_path):
    stored = unpacked(WITH_A_WATCH, tmp_path / "stored")
    run = laptop_with(stored / "database", tmp_path / "home").run
    assert_whole(run, stored, CHANGED_SINCE_9E4F94D)
    prompt = run("judge", "prompt", "agent", "--judge", "quality-geval", "--case", "a1")
    assert prompt["prompt"] == json.loads((stored / "prompt.json").read_text())["prompt"]
    assert run("judge", "first", "agent", "--rubric", "quality")["version"] == 1  # the same hash
    assert run("judge", "improvement", "geval", 1)["accepted_as"]
    for project, judge in [("support", "recorded"), ("fixed", "recorded"), ("geval", "helper")]:
        assert run("calibrate", project, "--judge", judge, "--show")["verified"], project
    raised = run(
        "release", "raised", "--judge", "recorded", "--version", 1, "--out", tmp_path / "r"
    )
    assert not raised["verified"]
    assert "these limits were set after the result was known" in raised["verdict"]


@pytest.mark.slow
@pytest.mark.both_engines
def test_a_backup_of_9e4f94d_restores_whole_with_one_vote_a_person(installation, tmp_path):
    stored = unpacked(WITH_A_WATCH, tmp_path / "stored")
    installation.run("restore", stored / "backup")
    assert_whole(run := installation.run, stored, CHANGED_SINCE_9E4F94D)

    [reopened] = [
        row for row in run("dispute", "list", "desk")["results"] if row["case_id"] == "outvoted"
    ]
    assert (reopened["state"], reopened["blocking"]) == ("open", True)
    assert [ruling["action"] for ruling in reopened["rulings"]] == ["majority", "reopen"]
    assert run("round", "set", "desk", 13, "--state", "closed")["labels_wanted"] == 6
    assert gold_at_the_desk(run, tmp_path) == {
        **dict.fromkeys(["agreed", "minor", "confirmed"], "unanimous"),
        **dict.fromkeys(["ruled", "slip"], "ruling"),
        **dict.fromkeys(["three-people", "outnumbered"], "majority"),
        **dict.fromkeys(["imported", "c14"], "single"),
    }


def test_the_gate_reads_the_release_folders_of_9e4f94d(tmp_path, time_machine):
    time_machine.move_to("2027-01-01")
    stored = unpacked(WITH_A_WATCH, tmp_path)
    for folder in ("release", "release-of-a-geval-judge"):
        assert gate(stored / folder).problems == []


def test_the_gate_reads_an_earlier_release_folder(tmp_path, time_machine):
    time_machine.move_to("2027-01-01")
    stored = unpacked(WITH_CHECKS, tmp_path)
    assert gate(stored / "release-of-a-geval-judge").problems == []
    assert commands.attempt("gate", stored / "release").exit_code == 1
