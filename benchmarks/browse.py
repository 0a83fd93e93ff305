"""The case browser's time and query count, at 10,000 cases and at 1,000,000.

    uv run python -m benchmarks.browse [LARGE]

Half of the cases are complete. Each figure is the median of nine requests.
"""

import io
import json
import secrets
import statistics
import sys
import time
from importlib.resources import files
from typing import Any

from benchmarks import scratch, transfer

SMALL = 10_000
QUERIES = {
    "first page": "",
    "last page": "cursor={last}",
    "common slice": "slice=topic=t3",
    "common word": "q=refund",
    "word in no case": "q=zeppelin",
    "common state": "state=disputed",
    "state of no case": "state=excluded",
    "cause of no case": "cause=rubric",
}


def seed(slug: str) -> Any:
    from accounts.members import add_member
    from accounts.projects import create_project
    from goldsmith.exchange.imports import Options, run_import
    from labeling.files.source import Source
    from labeling.rubrics import add_rubric, read_rubric

    project = create_project(slug)
    rubric = files("goldsmith").joinpath("demo/rubric.yaml").read_bytes()
    add_rubric(project, read_rubric(rubric, "rubric.yaml"))
    for kind, rows in {
        "cases": transfer.cases(SMALL),
        "labels": transfer.labels(SMALL // 2),
    }.items():
        file = io.BytesIO(json.dumps(list(rows)).encode())
        run_import(project, Options(kind), Source(file, "rows.json"))
    return add_member(project, f"lead@{slug}.example", "lead")


def multiply(project: Any, times: int) -> None:
    """Copies of its cases and sheets, made in SQL. The browser reads no labels."""
    from django.db import connection, transaction

    last = project.cases.order_by("id").last().pk
    state = "revision, waiting, complete, was_complete, lowest, highest, dispute, standing"
    with transaction.atomic(), connection.cursor() as cursor:
        for copy in range(1, times):
            cursor.execute(
                "INSERT INTO labeling_case (project_id, batch_id, key, content, digest, slices,"
                ' "group", split)'
                " SELECT project_id, batch_id, key || %s, content, digest, slices,"
                ' "group", split FROM labeling_case WHERE id > %s AND id <= %s ORDER BY id',
                [f"-{copy}", last - SMALL, last],
            )
            cursor.execute(
                f"INSERT INTO labeling_sheet (project_id, rubric_id, case_id, {state}) SELECT"
                f" project_id, rubric_id, case_id + %s, {state} FROM labeling_sheet"
                " WHERE case_id > %s AND case_id <= %s",
                [copy * SMALL, last - SMALL, last],
            )
        if connection.vendor == "postgresql":  # as autovacuum would have by now
            cursor.execute("ANALYZE")


def measure(lead: Any) -> dict[str, tuple[float, float, int]]:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    client = Client(HTTP_HOST="localhost")
    client.force_login(lead.user, "django.contrib.auth.backends.ModelBackend")
    last = lead.project.cases.order_by("id").last().pk - 50
    figures = {}
    for name, query in QUERIES.items():
        address = f"/p/{lead.project.slug}/cases/?{query.format(last=last)}"
        with CaptureQueriesContext(connection) as queries:
            assert client.get(address).status_code == 200
        count, clocks, cpus = len(queries), [], []
        for _ in range(9):
            clock, cpu = time.perf_counter(), time.process_time()
            client.get(address)
            clocks.append(time.perf_counter() - clock)
            cpus.append(time.process_time() - cpu)
        figures[name] = 1000 * statistics.median(clocks), statistics.median(cpus), count
    return figures


def main(size: str = "1000000") -> None:
    scratch.start()
    lead = seed(f"bench-{secrets.token_hex(4)}")
    multiply(lead.project, 1)
    small = measure(lead)
    multiply(lead.project, int(size) // SMALL)
    large = measure(lead)
    print(f"{'':17} {SMALL:>9,} {lead.project.cases.count():>9,}  ratio (CPU)  queries")
    for name, (clock, cpu, count) in large.items():
        first_clock, first_cpu, first_count = small[name]
        print(
            f"{name:17} {first_clock:6.0f} ms {clock:6.0f} ms {clock / first_clock:6.2f}"
            f" ({cpu / first_cpu:4.2f}) {first_count} and {count}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
