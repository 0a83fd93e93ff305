"""Long work takes no lock until its last moment, and allows for what others did before then."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection

from accounts import audit
from adjudication import rulings
from goldsmith.database import snapshot
from goldsmith.exchange.imports import Options, run_import
from goldsmith.invariants import find_problems
from goldsmith_core.chunks import BYTES, chunks_by_size
from goldsmith_core.errors import Refused
from labeling.models.labels import Label
from labeling.review.assignment import next_assignment
from labeling.review.labels import LabelChoice, save_labels
from labeling.rounds import adjusting
from tests.sources import case_rows, source
from tests.team import Team


@contextmanager
def meanwhile(action, times=1):
    """Act when the work has prepared its rows, just before it begins to commit."""
    state = {"staged": False, "left": times}

    def watch(execute, sql, params, many, context):
        if "CREATE TEMPORARY" in sql:
            state["staged"] = True
        begins = sql.startswith(("SAVEPOINT", "BEGIN")) and "staging" not in sql
        if begins and state["staged"] and state["left"] > 0:
            left, state["left"] = state["left"], 0
            action()
            state.update(staged=False, left=left - 1)
        return execute(sql, params, many, context)

    with connection.execute_wrapper(watch):
        yield
    assert state["left"] < times


def load(team, kind, rows):
    name = "rows.csv" if isinstance(rows, str) else "rows.json"
    return run_import(team.project, Options(kind, judge="old"), source(rows, name))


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


def test_others_can_write_during_an_import_and_see_nothing_of_it(transactional_db):
    team, seen = Team(), []

    def work():
        audit.record(team.project, None, "ruled")
        seen.append(team.project.cases.count())

    file = source(case_rows(2000), progress=lambda *_: from_another_connection(work))
    assert run_import(team.project, Options(), file).added == 2000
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
    with meanwhile(lambda: load(team, "cases", case_rows(2))):
        done = load(team, "cases", case_rows(3))
    assert (done.added, done.unchanged, find_problems()) == (1, 2, [])


def test_a_split_that_was_fixed_meanwhile_holds(team):
    held_out = case_rows(1, group="g", split="held-out")
    with meanwhile(lambda: load(team, "cases", held_out)), pytest.raises(Refused, match="keeps"):
        load(team, "cases", case_rows(1, id="other", group="g", split="tune"))


def test_a_project_that_keeps_changing_does_not_starve_an_import(team):
    with meanwhile(lambda: audit.record(team.project, None, "changed something"), times=3):
        assert load(team, "cases", case_rows(3)).added == 3


def test_a_label_saved_meanwhile_counts_beside_the_imported_ones(team):
    review, other = team.labelled("good"), team.add_case()
    with meanwhile(lambda: team.label(team.second, "good")):
        done = load(team, "labels", "case,ana,ben\nc1,bad,\nc2,good,good")
    review.refresh_from_db()
    assert (done.added, Label.objects.count()) == (3, 5)
    assert (review.complete, review.lowest, review.highest) == (True, 0, 2)
    assert team.review(other).complete
    assert find_problems() == []


def test_a_ruling_made_meanwhile_is_kept_by_an_import_of_labels(team):
    review = team.labelled("good", "bad")
    with meanwhile(lambda: rulings.rule(review, None, band="bad", cause="rubric", reason="So.")):
        load(team, "labels", "case,ana\nc1,best")
    review.refresh_from_db()
    assert (review.current_ruling, review.highest, find_problems()) == (1, 3, [])


def test_a_ruling_made_meanwhile_is_not_replaced_by_an_imported_one(team):
    review = team.labelled("good", "bad")
    with (
        meanwhile(lambda: rulings.rule(review, None, band="bad", cause="rubric", reason="So.")),
        pytest.raises(Refused, match="has another ruling here"),
    ):
        load(team, "rulings", "case,band,cause,reason\nc1,good,rubric,Why")


def test_an_import_of_scores_that_starts_again_makes_its_judge_once(team):
    team.add_case()
    with meanwhile(lambda: audit.record(team.project, None, "imported scores")):
        assert load(team, "scores", "case,score\nc1,0.5").added == 1
    assert team.project.judges.count() == 1


def test_a_case_that_a_late_label_completes_meanwhile_stays_out_of_the_round(team):
    review = team.labelled("good")
    late = next_assignment(team.second)
    adjusting.set_state(review.round, "closed", None)
    other = team.add_case()
    with meanwhile(lambda: save_labels(team.second, late, [LabelChoice("helpful", "good")])):
        round = team.open_round()
    assert set(round.slots.values_list("case", flat=True)) == {other.pk}
    assert find_problems() == []


def test_a_label_saved_while_its_round_is_being_closed_counts(team):
    team.add_cases(2)
    round = team.open_round(reviewers=3)
    case = team.label(team.first, "good").case
    with meanwhile(lambda: team.label(team.second, "bad")):
        adjusting.set_state(round, "closed", None)
    assert (team.review(case).complete, team.review(case).lowest) == (True, 0)
    assert not round.reviews.filter(waiting=True).exists()
    assert find_problems() == []


def test_a_chunk_ends_when_its_rows_are_large():
    sizes = [1, BYTES, 1, 1, BYTES // 2, BYTES // 2, 1]
    assert [len(chunk) for chunk in chunks_by_size(sizes, int)] == [2, 4, 1]
