"""A page's work does not grow with its project. Work is counted by the database, not timed.

On SQLite, the work is compared at two sizes. PostgreSQL plans as it does in production, and
rightly reads a small table whole. So there the project is large, and the work must stay far
below the size of any of its tables.
"""

import json
from itertools import count

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from exchange.importing.cases import import_cases
from exchange.importing.labels import import_labels
from goldsmith_core.bulk import refresh_statistics
from labeling.cases.browse import search
from labeling.models.rounds import Assignment
from labeling.review.exposure import expose
from tests.sources import case_rows, source
from tests.team import Team

ROWS_READ = """SELECT sum(pg_stat_get_xact_tuples_returned(oid))::int FROM pg_class
    WHERE relnamespace = 'public'::regnamespace"""
LEADS_PAGES = ["", "disputes/", "disputes/?show=agreed", "cases/", "rounds/", "rounds/1/"]


def work_of(action):
    """Rows and index entries read on PostgreSQL; tens of SQLite's instructions."""
    if connection.vendor == "sqlite":
        steps = count()
        connection.connection.set_progress_handler(lambda: next(steps) < 0, 10)
        action()
        connection.connection.set_progress_handler(None, 0)
        return next(steps)
    with connection.cursor() as cursor:
        before = cursor.execute(ROWS_READ).fetchone()[0]
        action()
        return cursor.execute(ROWS_READ).fetchone()[0] - before


def too_much_work(work_at, *, on_sqlite, slack, on_postgresql):
    """Of `work_at(size)`, which gives the work by name, the part that grows with the size."""
    if connection.vendor == "sqlite":
        before, after = map(work_at, on_sqlite)
        return {name: work for name, work in after.items() if work > before[name] + slack}
    # Rows that earlier tests rolled back are still in the indexes, and would be counted.
    call_command("flush", interactive=False)
    import_cases(Team("earlier").project, source(case_rows(on_postgresql // 4)))
    return {name: work for name, work in work_at(on_postgresql).items() if work > on_postgresql / 4}


def half_labelled(size):
    team, rows = Team(f"of-{size}"), case_rows(size)
    import_cases(team.project, source(rows))
    labels = [
        {"case": row["id"], "reviewer": name, "label": "bad" if n % 4 == slip else "good"}
        for n, row in enumerate(rows[: size // 2])
        for slip, name in enumerate(["ana", "ben"])
    ]
    import_labels(team.rubric, source(labels))
    round, user = team.open_round(), team.third.user
    Assignment.objects.bulk_create(
        Assignment(round=round, case=case, user=user, state="done")
        for case in team.project.cases.all()
    )
    refresh_statistics()
    return team


def work_by_page(size):
    team = half_labelled(size)
    home, lead, reviewer = f"/p/{team.project.slug}/", team.pages(team.lead), team.pages(team.first)

    def label():
        case = reviewer.get(f"{home}desk/")["Location"]
        assert b"Saved" in reviewer.post(case, {"helpful-band": "good"}, follow=True).content

    def visit(page):
        assert lead.get(home + page).status_code == 200

    return {"desk": work_of(label)} | {p: work_of(lambda p=p: visit(p)) for p in LEADS_PAGES}


def test_no_everyday_page_reads_more_of_a_larger_project(db, monkeypatch):
    monkeypatch.setattr(search, "WINDOW", 200)
    assert (
        too_much_work(work_by_page, on_sqlite=(1000, 4000), slack=500, on_postgresql=20_000) == {}
    )


@pytest.mark.postgres
def test_postgresql_learns_that_a_project_is_large_while_it_is_being_imported(team):
    import_cases(Team("earlier").project, source(case_rows(100)))
    refresh_statistics()
    import_cases(team.project, source(case_rows(4000)))
    [explained] = json.loads(team.project.cases.explain(format="json"))
    assert explained["Plan"]["Plan Rows"] > 3000


def test_next_reads_no_more_of_a_larger_round_that_is_mostly_done(db):
    def work_of_next(size):
        team = Team(f"of-{size}")
        import_cases(team.project, source(case_rows(size)))
        done = team.open_round().slots.filter(position__lte=0.8 * size)
        done.update(state="filled", lease_until=timezone.now())
        refresh_statistics()
        team.label(team.first, "good")
        return {"next": work_of(lambda: team.label(team.first, "good").pk)}

    assert too_much_work(work_of_next, on_sqlite=(200, 800), slack=100, on_postgresql=10_000) == {}


@pytest.mark.parametrize("exposed", [False, True])
def test_next_does_not_search_again_where_nothing_suited_the_reviewer(db, exposed):
    """They have either seen answers for all of a round, or labelled it all before it opened."""

    def work_of_next(size):
        team, rows = Team(f"of-{size}"), case_rows(size)
        import_cases(team.project, source(rows))
        if exposed:
            expose(team.first.user, team.rubric, team.project.cases.values_list("pk", flat=True))
        else:
            own = {"reviewer": team.first.user.email, "label": "good"}
            import_labels(team.rubric, source([own | {"case": row["id"]} for row in rows]))
        team.open_round(reviewers=4)
        if not exposed:
            team.add_cases(2)
            team.open_round()
        refresh_statistics()
        team.label(team.first, "good")
        return {"next": work_of(lambda: team.label(team.first, "good").pk)}

    assert (
        too_much_work(work_of_next, on_sqlite=(500, 2000), slack=1000, on_postgresql=10_000) == {}
    )
