"""What a large installation needs: disk for each row, a lead's reports, and 1,000 reviewers.

    python -m benchmarks.sizing

TEST_DATABASE_URL names a PostgreSQL server on this machine. docs/sizing.md has the method.
"""

import os
import sys

from benchmarks import scratch
from tests import services

CASES, JUDGES, REVIEWERS = 100_000, 10, 1000


def main() -> None:
    from benchmarks.sizing import crowd, stored

    team = stored.build(CASES, JUDGES)
    for what, size in stored.bytes_each().items():
        print(f"On disk, {what}: {size:,.0f} bytes", flush=True)
    for work, (seconds, megabytes) in stored.costs(team):
        print(f"{work}: {seconds:.2f} s, {megabytes:,.0f} MB more", flush=True)
    for figure, value in crowd.measure(team, REVIEWERS).items():
        print(f"{REVIEWERS:,} reviewers, {figure}: {value:,.1f}")


if not services.POSTGRES:
    sys.exit(__doc__)
with services.empty_servers() as servers:
    os.environ.update(servers)
    scratch.start()
    main()
