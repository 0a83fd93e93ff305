"""A page's work does not grow with its project. Work is counted by the database, not timed."""

import json
from itertools import count

import pytest
from django.db import connection

from goldsmith.browse import search
from goldsmith.database import refresh_statistics
from labeling.exposure import expose
from labeling.models.rounds import Assignment
from labeling.transfer.cases import import_cases
from labeling.transfer.labels import import_labels
from tests.sources import case_rows, source
from tests.team import Team

ROWS_READ = """SELECT sum(pg_stat_get_xact_tuples_returned(oid))::int FROM pg_class
    WHERE relnamespace = 'public'::regnamespace"""
SLACK = {"postgresql": 1500, "sqlite": 500}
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
        # Reading whole tables would be right for ones this small.
        for plan in ("seqscan", "mergejoin", "hashjoin"):
            cursor.execute(f"SET LOCAL enable_{plan} = off")
        before = cursor.execute(ROWS_READ).fetchone()[0]
        action()
        return cursor.execute(ROWS_READ).fetchone()[0] - before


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


def work_by_page(team):
    home, lead, reviewer = f"/p/{team.project.slug}/", team.pages(team.lead), team.pages(team.first)

    def label():
        case = reviewer.get(f"{home}desk/")["Location"]
        assert b"Saved" in reviewer.post(case, {"helpful-band": "good"}, follow=True).content

    def visit(page):
        assert lead.get(home + page).status_code == 200

    return {"desk": work_of(label)} | {p: work_of(lambda p=p: visit(p)) for p in LEADS_PAGES}


def test_no_everyday_page_reads_more_of_a_larger_project(db, monkeypatch):
    monkeypatch.setattr(search, "WINDOW", 200)
    small, large = (work_by_page(half_labelled(size)) for size in (1000, 4000))
    grown = {
        page: (small[page], work)
        for page, work in large.items()
        if work > small[page] + SLACK[connection.vendor]
    }
    assert grown == {}


@pytest.mark.postgres
def test_postgresql_learns_that_a_project_is_large_while_it_is_being_imported(team):
    import_cases(Team("earlier").project, source(case_rows(100)))
    refresh_statistics()
    import_cases(team.project, source(case_rows(4000)))
    [explained] = json.loads(team.project.cases.explain(format="json"))
    assert explained["Plan"]["Plan Rows"] > 3000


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
        return work_of(lambda: team.label(team.first, "good").pk)

    assert work_of_next(2000) < work_of_next(500) + 1000
