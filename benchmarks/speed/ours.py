"""Goldsmith's side. Prints its times as JSON."""

import json
import sys
from typing import Any

from benchmarks import scratch

scratch.start()

from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.speed import work
from benchmarks.speed.shortcut import label_up_to, upload_cases
from goldsmith.database import refresh_statistics
from goldsmith.invariants import find_problems
from tests.team import Team

PAGES = {
    "Project home": "",
    "Dispute queue": "disputes/",
    "Case browser": "cases/",
    "Case browser, a state that no case has": "cases/?state=excluded",
    "Case browser, a word that no case has": "cases/?q=zeppelin",
}


def fetch(client: Any, path: str) -> bytes:
    response = client.get(path)
    assert response.status_code == 200, (path, response.status_code)
    return bytes(response.getvalue())


def by_api(team: Team) -> float:
    clients = [team.api(team.first), team.api(team.second)]

    def cycle(n: int) -> None:
        key = clients[n % 2].post("/api/v1/projects/support/next/").json()["id"]
        label = {"rubric": "helpful", "band": "good"}
        assert clients[n % 2].post(f"/api/v1/assignments/{key}/labels/", label).status_code == 201

    return work.typical(cycle)


def at_the_desk(team: Team) -> float:
    """From sending the form to having the next case's page."""
    clients = [team.pages(team.first), team.pages(team.second)]
    at = [client.get("/p/support/desk/")["Location"] for client in clients]

    def cycle(n: int) -> None:
        page = clients[n % 2].post(at[n % 2], {"helpful-band": "good"}, follow=True)
        assert b"Saved: good" in page.content
        at[n % 2] = page.request["PATH_INFO"]

    return work.typical(cycle)


def pages(team: Team) -> dict[str, Any]:
    lead, times = team.pages(team.lead), dict[str, Any](queries={})
    for name, path in PAGES.items():
        times[name] = work.typical(lambda _, path=path: fetch(lead, f"/p/support/{path}"), 20)
        with CaptureQueriesContext(connection) as queries:
            fetch(lead, f"/p/support/{path}")
        times["queries"][name] = len(queries)
    return times


def export(team: Team) -> float:
    api, path = team.api(team.lead), "/api/v1/projects/support/exports/?format=json&kind="
    return work.seconds(lambda: [fetch(api, path + kind) for kind in ("cases", "labels")])


def main(size: int) -> None:
    team = Team()
    times = {"import": upload_cases(team, size), "open": work.seconds(team.open_round)}
    refresh_statistics()  # as autovacuum would have, by the time people start
    times |= {"desk": at_the_desk(team), "cycle": by_api(team)}
    if size != work.MEDIUM:
        label_up_to(team, int(0.9 * size))
        times |= {"late desk": at_the_desk(team), "late cycle": by_api(team)} | pages(team)
    if size == work.SMALL:
        label_up_to(team, size)
        assert find_problems() == [], "the shortcut must leave what labelling would"
        times["export"] = export(team)
    print(json.dumps(times))


main(int(sys.argv[1]))
