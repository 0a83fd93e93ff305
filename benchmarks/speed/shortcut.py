"""A large project: its cases uploaded, and labelled by two reviewers in a few statements."""

import json
import time
from tempfile import NamedTemporaryFile

from django.db import connection, transaction
from django.db.models import Max

from benchmarks.speed import work
from goldsmith.server.worker import running_worker
from labeling import tallies
from labeling.invariants import recount
from labeling.models.tallies import Tally
from metrics.runs import workers
from tests.operating import until
from tests.team import Team

NEW_KEY = {"sqlite": "lower(hex(randomblob(16)))", "postgresql": "gen_random_uuid()"}
EARLIER = {
    "sqlite": "datetime('now', -id || ' seconds')",
    "postgresql": "now() - id * interval '1 second'",
}
CHOSEN = "SELECT case_id FROM labeling_slot WHERE position > {start} AND position <= {end}"
# The second reviewer crosses the pass line on every tenth case.
BAND = "CASE WHEN {second} AND {case} % 10 = 0 THEN 1 ELSE 2 END"
FOR_EACH_REVIEWER = [
    """INSERT INTO labeling_assignment (key, round_id, case_id, user_id, state, changed_at,
        second_reading)
    SELECT {key}, {round}, id, {user}, 'done', {earlier}, FALSE FROM labeling_case
    WHERE id IN ({chosen})""",
    """INSERT INTO labeling_label (sheet_id, reviewer_id, number, rubric_id, band, note, unclear,
        blind, seen_before, assignment_id, created_at)
    SELECT s.id, {reviewer}, 1, s.rubric_id, {band}, '', FALSE, TRUE, FALSE, a.id, CURRENT_TIMESTAMP
    FROM labeling_assignment a JOIN labeling_sheet s ON s.case_id = a.case_id
    WHERE a.user_id = {user} AND s.waiting""",
    """UPDATE labeling_slot
    SET state = 'filled', holder_id = {user}, lease_until = CURRENT_TIMESTAMP
    WHERE position > {start} AND position <= {end} AND id % 2 = {parity}""",
]
REVIEWS = """UPDATE labeling_sheet SET revision = 2, waiting = FALSE, complete = TRUE,
    was_complete = TRUE, highest = 2, lowest = {band}, dispute = 2 * (2 - {band})
    WHERE case_id IN ({chosen})"""


def upload_cases(team: Team, size: int) -> float:
    """Seconds from sending the file until the API says that it is imported."""
    api, path = team.api(team.lead), f"/api/v1/projects/{team.project.slug}/imports/"
    with NamedTemporaryFile(suffix=".jsonl") as file, running_worker():
        file.writelines(f"{json.dumps(case)}\n".encode() for case in work.cases(size))
        file.seek(0)
        assert api.get(f"/api/v1/projects/{team.project.slug}/").status_code == 200  # warms up
        until(workers.any_alive)
        time.sleep(5)  # it reports before it has finished starting
        start = time.perf_counter()
        upload = api.post(path, {"file": file}, format="multipart").json()
        while upload["state"] == "queued":
            time.sleep(size / 200_000)
            upload = api.get(f"{path}{upload['id']}/").json()
        assert upload["added"] == size, upload
        return time.perf_counter() - start


def label_up_to(team: Team, end: int) -> None:
    round = team.project.rounds.get()
    span = {
        "start": round.slots.exclude(holder=None).aggregate(at=Max("position"))["at"],
        "end": end,
    }
    known = span | {"chosen": CHOSEN.format(**span)}
    known |= {"key": NEW_KEY[connection.vendor], "earlier": EARLIER[connection.vendor]}
    with transaction.atomic(), connection.cursor() as cursor:
        for second, reviewer in enumerate(team.project.reviewers.order_by("id")):
            own = {"user": reviewer.user_id, "reviewer": reviewer.pk, "parity": second}
            band = BAND.format(second=bool(second), case="s.case_id")
            for statement in FOR_EACH_REVIEWER:
                cursor.execute(statement.format(**known, **own, band=band, round=round.pk))
        cursor.execute(REVIEWS.format(**known, band=BAND.format(second=True, case="case_id")))
        round.bookmarks.update(position=end + 1)
        Tally.objects.all().delete()
        tallies.add(team.project.pk, recount(team.project))
    if connection.vendor == "postgresql":  # as autovacuum would have, over those hours
        connection.cursor().execute("VACUUM ANALYZE")
