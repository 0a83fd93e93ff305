import re

import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts import invitations
from adjudication import rulings
from labeling.review import skipping
from labeling.review.assignment import next_assignment
from tests.team import Team

LEAD_LISTS = ["", "rounds/", "rubrics/", "disputes/", "disputes/?show=ruled"]
PAGES = [*LEAD_LISTS, "team/", "team/audit/", "disputes/reports/", "disputes/causes/helpful/"]
CALLS = [*LEAD_LISTS, "members/", "invitations/", "audit/", "reports/"]
CSRF_TOKEN = re.compile(r"\b[A-Za-z0-9]{64}\b")  # it is masked afresh for each page


def grow(team):
    """One more row in every list."""
    team.labelled("weak", "good")
    ruled = team.labelled("weak", "good")
    rulings.rule(ruled, team.lead.user, band="good", cause="rubric", reason=team.project.slug)
    team.labelled("weak", "good", input=f"About {team.project.slug}", actual_output=ruled.case.key)
    team.add_case()
    team.open_round()
    skipping.report(next_assignment(team.third), "Cut off.")
    team.label(team.first, "good")
    team.label(team.second, "good")
    name = f"person{team.project.members.count()}"
    team.add(name)
    invitations.invite(team.project, f"{name}@example.com", "reviewer", team.lead.user)


def lists(team):
    lead_pages, own_pages = team.pages(team.lead), team.pages(team.first)
    lead_api, own_api = team.api(team.lead), team.api(team.first)
    return [
        *((lead_pages, f"/p/support/{path}") for path in PAGES),
        *((own_pages, f"/p/support/{path}") for path in ("labels/", "feedback/")),
        *((lead_api, f"/api/v1/projects/support/{path}") for path in CALLS),
        *((own_api, f"/api/v1/projects/support/{path}") for path in ("assignments/", "feedback/")),
    ]


def query_counts(asked):
    counts = {}
    for client, path in asked:
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path).status_code == 200
        counts[path] = len(queries)
    return counts


def test_no_list_takes_more_queries_for_more_rows(team):
    grow(team)
    asked = lists(team)
    before = query_counts(asked)
    grow(team)
    grow(team)
    assert query_counts(asked) == before


def test_no_list_shows_another_project(team):
    """Its rows would change a list even where they print nothing that names their project."""

    def read():
        responses = {path: client.get(path) for client, path in asked}
        assert [path for path, response in responses.items() if response.status_code != 200] == []
        return {path: CSRF_TOKEN.sub("", response.text) for path, response in responses.items()}

    with time_machine.travel(timezone.now(), tick=False):
        grow(team)
        asked = lists(team)
        alone = read()
        grow(Team("elsewhere"))
        assert read() == alone
    assert "About support" in alone["/p/support/disputes/"]
