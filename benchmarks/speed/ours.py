"""Goldsmith's side. It takes orders on standard input."""

import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

from benchmarks import scratch

scratch.start()

from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.speed import work
from benchmarks.speed.shortcut import label_up_to, upload_cases
from goldsmith.invariants import find_problems
from goldsmith_core.bulk import refresh_statistics
from tests.team import Team

Cycle = Callable[[int], None]


def fetch(client: Any, path: str) -> bytes:
    response = client.get(path)
    assert response.status_code == 200, (path, response.status_code)
    return bytes(response.getvalue())


def by_api(team: Team) -> Cycle:
    clients = [team.api(team.first), team.api(team.second)]

    def cycle(n: int) -> None:
        key = clients[n % 2].post("/api/v1/projects/support/next/").json()["id"]
        label = {"rubric": "helpful", "band": "good"}
        assert clients[n % 2].post(f"/api/v1/assignments/{key}/labels/", label).status_code == 201

    return cycle


def at_the_desk(team: Team) -> Cycle:
    """From sending the form to having the next case's page."""
    clients, at = [team.pages(team.first), team.pages(team.second)], dict[int, str]()

    def cycle(n: int) -> None:
        client = clients[n % 2]
        case = at.get(n % 2) or client.get("/p/support/desk/")["Location"]
        page = client.post(case, {"helpful-band": "good"}, follow=True)
        assert b"Saved: good" in page.content
        at[n % 2] = page.request["PATH_INFO"]

    return cycle


def queries_for(lead: Any, path: str) -> int:
    with CaptureQueriesContext(connection) as queries:
        fetch(lead, path)
    return len(queries)


def export(team: Team) -> float:
    api, path = team.api(team.lead), "/api/v1/projects/support/exports/?format=json&kind="
    return work.seconds(lambda: [fetch(api, path + kind) for kind in ("cases", "labels")])


def main(size: int) -> None:
    team, numbers = Team(), count()
    lead, api = team.pages(team.lead), by_api(team)

    def new_project() -> float:
        return upload_cases(Team(f"other-{n}") if (n := next(numbers)) else team, size)

    def open_round() -> None:
        team.open_round()
        refresh_statistics()  # as autovacuum would have, by the time people start

    def label_most() -> None:
        for n in range(2):  # the cases that the desk left them holding
            api(n)
        label_up_to(team, int(0.9 * size))
        orders["desk"] = work.turns(at_the_desk(team))

    def finish() -> None:
        label_up_to(team, size)
        assert find_problems() == [], "the shortcut must leave what labelling would"

    orders: dict[str, Callable[[], object]] = {
        "import": new_project,
        "open": open_round,
        "cycle": work.turns(api),
        "desk": work.turns(at_the_desk(team)),
        "label most": label_most,
        "finish": finish,
        "export": partial(export, team),
    }
    for name, page in work.PAGES.items():
        path = f"/p/support/{page}"
        orders[name] = work.turns(lambda _, path=path: fetch(lead, path))
        orders[f"{name}: queries"] = partial(queries_for, lead, path)
    work.obey(orders)


main(int(sys.argv[1]))
