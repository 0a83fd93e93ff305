from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from accounts.projects import create_project
from labeling import tallies
from labeling.models.tallies import Tally


def test_merging_keeps_every_total_and_few_rows(db):
    ours, theirs = create_project("ours"), create_project("theirs")
    tallies.add(theirs.pk, {"up": 7})
    for _ in range(3 * tallies.MERGE_EVERY):
        tallies.add(ours.pk, {"up": 2, "down": -1, "never": 0})
    assert tallies.read(ours.pk) == {"up": 600, "down": -300}
    assert tallies.read(theirs.pk) == {"up": 7}
    assert Tally.objects.filter(project=ours).count() <= tallies.MERGE_EVERY + 2


@pytest.mark.postgres
def test_writers_that_merge_at_the_same_time_lose_nothing(transactional_db, monkeypatch):
    monkeypatch.setattr(tallies, "MERGE_EVERY", 3)
    project = create_project("ours")

    def write(_):
        for _ in range(50):
            with transaction.atomic():
                tallies.add(project.pk, {"one": 1, "two": 2})
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert tallies.read(project.pk) == {"one": 200, "two": 400}
