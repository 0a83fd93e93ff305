"""A large change is one transaction. On SQLite it has a limit, and reading takes no lock."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from accounts import audit
from exchange.files.cases import read_cases
from exchange.importing.cases import import_cases
from exchange.importing.imports import Options, run_import
from goldsmith.invariants import find_problems
from goldsmith_core import bulk
from goldsmith_core.chunks import BYTES, chunks_by_size
from goldsmith_core.database import snapshot
from goldsmith_core.errors import Refused
from labeling.rounds.opening import add_cases
from labeling.rounds.selection import Selection
from tests.sources import case_rows, source
from tests.team import Team


def meanwhile(team, rows, action):
    """Import cases, and act while their file is being read."""

    def read(file):
        yield from read_cases(file)
        action()

    return import_cases(team.project, source(rows), read=read)


def load(team, kind, rows):
    name = "rows.csv" if isinstance(rows, str) else "rows.json"
    return run_import(team.project, Options(kind, judge="old"), [source(rows, name)])


def from_another_connection(action):
    def act():
        try:
            if connection.vendor == "sqlite":
                connection.cursor().execute("PRAGMA busy_timeout = 0")
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(act).result()


def test_others_can_write_while_a_file_of_cases_is_read(transactional_db):
    team, seen = Team(), []

    def work():
        audit.record(team.project, None, "ruled")
        seen.append(team.project.cases.count())

    file = source(case_rows(2000), progress=lambda *_: from_another_connection(work))
    assert run_import(team.project, Options(), [file]).added == 2000
    assert len(seen) >= 4
    assert set(seen) == {0}


def test_others_can_write_during_a_snapshot_which_does_not_see_it(transactional_db):
    team = Team()
    with snapshot():
        assert not team.project.cases.exists()
        from_another_connection(team.add_case)
        assert not team.project.cases.exists()
    assert team.project.cases.exists()


def test_cases_that_came_meanwhile_are_compared_too(team):
    done = meanwhile(team, case_rows(3), lambda: load(team, "cases", case_rows(2)))
    assert (done.added, done.unchanged, find_problems()) == (1, 2, [])


def test_a_split_that_was_fixed_meanwhile_holds(team):
    held_out = case_rows(1, group="g", split="held-out")
    tune = case_rows(1, id="other", group="g", split="tune")
    with pytest.raises(Refused, match="keeps"):
        meanwhile(team, tune, lambda: load(team, "cases", held_out))


@pytest.mark.parametrize(
    "change",
    [
        lambda team, _: load(team, "cases", case_rows(5)),
        lambda team, _: load(team, "labels", "case,ana,ben\nc1,bad,bad\nc2,bad,bad\nc3,bad,"),
        lambda team, _: load(
            team, "scores", [{"case": "c1", "repeat": n, "score": 0.5} for n in range(1, 6)]
        ),
        lambda team, _: team.open_round(reviewers=3),
        lambda _, round: add_cases(round, Selection(), None),
    ],
    ids=["cases", "labels", "scores", "a round", "more cases in a round"],
)
def test_only_sqlite_refuses_a_change_past_the_limit(team, monkeypatch, change):
    monkeypatch.setattr(bulk, "MOST_ROWS_ON_SQLITE", 4)
    team.add_cases(2)
    round = team.open_round()  # four labels, which is at the limit
    team.add_cases(2)
    before = team.project.events.count()
    if connection.vendor == "sqlite":
        with pytest.raises(Refused, match=r"more than [24] .* or use PostgreSQL"):
            change(team, round)
    else:
        change(team, round)
    assert (team.project.events.count() == before) == (connection.vendor == "sqlite")
    assert find_problems() == []


def test_a_chunk_ends_when_its_rows_are_large():
    sizes = [1, BYTES, 1, 1, BYTES // 2, BYTES // 2, 1]
    assert [len(chunk) for chunk in chunks_by_size(sizes, int)] == [2, 4, 1]
