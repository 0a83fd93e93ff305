"""Goldsmith's side. Prints its times as JSON."""

import json
import os
import sys
from tempfile import TemporaryFile
from typing import Any

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "goldsmith.settings"
django.setup()

from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.speed import work
from benchmarks.speed.shortcut import label_up_to
from goldsmith.database import prepare_database, refresh_statistics
from goldsmith.invariants import find_problems
from labeling.files.source import Source
from labeling.transfer.cases import import_cases
from tests.team import Team

PAGES = {"home": "", "dispute queue": "disputes/", "case browser": "cases/"}


def fetch(client: Any, path: str) -> bytes:
    response = client.get(path)
    assert response.status_code == 200, (path, response.status_code)
    return bytes(response.getvalue())


def main(size: int) -> None:
    settings.ALLOWED_HOSTS.append("testserver")
    prepare_database()
    team, times = Team(), dict[str, Any]()
    with TemporaryFile() as file:
        file.writelines(f"{json.dumps(case)}\n".encode() for case in work.cases(size))
        file.seek(0)
        times["import"] = work.seconds(lambda: import_cases(team.project, Source(file, "c.jsonl")))
    times["open the round"] = work.seconds(team.open_round)
    refresh_statistics()  # as autovacuum would have, by the time people start
    clients = [team.api(team.first), team.api(team.second)]

    def cycle(n: int) -> None:
        key = clients[n % 2].post("/api/v1/projects/support/next/").json()["id"]
        label = {"rubric": "helpful", "band": "good"}
        assert clients[n % 2].post(f"/api/v1/assignments/{key}/labels/", label).status_code == 201

    times["cycle"] = work.typical(cycle)
    label_up_to(team, int(0.9 * size))
    times["late cycle"] = work.typical(cycle)

    lead, times["queries"] = team.pages(team.lead), {}
    for name, path in PAGES.items():
        times[name] = work.typical(lambda _, path=path: fetch(lead, f"/p/support/{path}"), 20)
        with CaptureQueriesContext(connection) as queries:
            fetch(lead, f"/p/support/{path}")
        times["queries"][name] = len(queries)

    if size == work.EXPORTED:
        label_up_to(team, size)
        assert find_problems() == [], "the shortcut must leave what labelling would"
        api, path = team.api(team.lead), "/api/v1/projects/support/exports/?format=json&kind="
        both = ("cases", "labels")
        times["export"] = work.seconds(lambda: [fetch(api, path + kind) for kind in both])
    print(json.dumps(times))


main(int(sys.argv[1]))
