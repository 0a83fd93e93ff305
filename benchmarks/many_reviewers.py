"""Twenty people label 2,000 cases at once, through the API of a real `goldsmith serve`.

    uv run python -m benchmarks.many_reviewers [CASES]

It fails unless every case ends with two labels from two people. It runs on SQLite, unless
DATABASE_URL names an empty PostgreSQL database.
"""

import json
import sys
import time

from django.conf import settings

from benchmarks import scratch
from tests.installation import Installation
from tests.reviewing import count_cases, label_at_once

PEOPLE = 20


def main(cases: int = 2000) -> None:
    scratch.start()
    from accounts.tokens import create_token
    from exchange.importing.cases import import_cases
    from tests.sources import case_rows, source
    from tests.team import Team

    team = Team()
    import_cases(team.project, source(case_rows(cases)))
    tokens = [create_token(team.add(f"r{n}").user, None) for n in range(PEOPLE)]
    team.open_round()
    installation = Installation(settings.HOME, {})
    with installation.serving("--no-worker") as server:
        start = time.monotonic()
        statuses = label_at_once(server["url"], "support", tokens)
        seconds = time.monotonic() - start

    file = settings.HOME / "labels.json"
    installation.run("export", "labels", "support", "--rubric", "helpful", "--out", file)
    counts = count_cases(json.loads(file.read_text()))
    print(f"{statuses[201]:,} labels in {seconds:.0f} s: {statuses[201] / seconds:.0f} a second")
    print(f"{counts[2, 2]:,} of {cases:,} cases have two labels from two people")
    if statuses != {201: 2 * cases, 200: PEOPLE} or counts != {(2, 2): cases}:
        sys.exit(f"Wrong. Statuses: {dict(statuses)}. Cases by (labels, authors): {dict(counts)}.")
    installation.run("verify")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
