"""The page of batches and the calibration's, with 1 and with 52 monitor batches of 2,000 cases.

    python -m benchmarks.watch_pages

It works in a new SQLite database. The judge is verified on 1,000 labelled cases, and every batch
has its scores and a finished sample of 30 cases with two labels each.
"""

import io
import os
import random
import sys
from collections.abc import Iterable
from statistics import median
from time import process_time
from typing import Any

from benchmarks import scratch
from benchmarks.report_scaling import RUBRIC

CASES, LABELLED, REPEATS, MOST_RATIO = 2000, 1000, 15, 2
PAGES = ("batches/", "report/judge/")


def build(batches: int) -> Any:
    """Returns a client that is signed in as the project's lead."""
    from django.test import Client

    from accounts.members import add_member
    from accounts.projects import create_project
    from goldens.batches.watch.switching import switch_on
    from goldens.batches.watch.updating import update
    from goldens.releases.making import make_release
    from goldsmith_core.tables.source import Source
    from labeling.cases.importing import import_cases
    from labeling.files.scores import read_scores
    from labeling.review.assignment import next_assignment
    from labeling.review.importing import import_labels
    from labeling.review.labels import LabelChoice, save_labels
    from labeling.rubrics.versions import add_rubric, read_rubric
    from metrics.calibration.calibrations import calibrate
    from metrics.calibration.limits import limits_for
    from metrics.calibration.scored_gold import scored_gold_of
    from metrics.calibration.scores.importing import import_scores
    from metrics.judge.judges import find_judge

    def csv(header: str, rows: Iterable[str]) -> Source:
        return Source(io.BytesIO("\n".join([header, *rows]).encode()), "rows.csv")

    def band(key: str) -> str:
        return "b0" if key.endswith(("0", "5")) else "b2"

    def add(batch: str, size: int) -> None:
        rows = (f"{n},Question {n} of {batch},{'An answer. ' * 30}" for n in range(size))
        file = csv("id,input,actual_output", rows)
        import_cases(project, file, batch=batch, monitor=batch != "x")
        keys = [f"{batch}/{n}" for n in range(size)]
        passed = ((key, (band(key) == "b2") != (dice.random() < 0.02)) for key in keys)
        scores = (f"{key},{dice.randint(0, 4) / 10 + 0.6 * ok:.1f}" for key, ok in passed)
        import_scores(rubric, "judge", read_scores(csv("case,score", scores)))

    dice, project = random.Random(0), create_project(f"batches-{batches}")
    rubric = add_rubric(project, read_rubric(RUBRIC, "rubric.yaml"))
    lead, other = (add_member(project, f"{n}@example.com", "lead") for n in "ab")
    add("x", LABELLED)
    labels = (f"x/{n},{who},{band(str(n))}" for n in range(LABELLED) for who in "pq")
    import_labels(rubric, csv("case,reviewer,label", labels))
    judge = find_judge(project, "judge")
    calibrate(scored_gold_of(judge), limits_for(rubric, max_false_pass=0.15), None, check=True)
    assert make_release(judge, None).contract["calibration"]["verified"]
    watch = switch_on(project, "judge", None)
    for week in range(batches):
        add(f"week-{week + 1}", CASES)
        update(watch)
        for member in (lead, other):
            while given := next_assignment(member):
                save_labels(member, given, [LabelChoice("quality", band(given.case.key))])
    update(watch)
    assert all(row.figures["sample"] for row in watch.batches.all())
    (client := Client()).force_login(lead.user, "django.contrib.auth.backends.ModelBackend")
    return client


def seconds(client: Any, path: str) -> float:
    """Processor time, which a busy machine disturbs less. SQLite runs in this process."""
    start = process_time()
    assert client.get(path).status_code == 200
    return process_time() - start


def main() -> int:
    os.environ["DATABASE_URL"] = ""
    scratch.start()
    clients, ratios = {batches: build(batches) for batches in (1, 52)}, []
    for page in PAGES:
        turns = [
            [seconds(client, f"/p/batches-{batches}/{page}") for batches, client in clients.items()]
            for _ in range(REPEATS)
        ]
        one, many = map(median, zip(*turns, strict=True))
        ratios.append(many / one)
        print(f"{page}: {1000 * one:.0f} ms with 1 batch, {1000 * many:.0f} ms with 52")
    return int(max(ratios) >= MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
