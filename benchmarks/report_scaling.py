"""The whole report at 10,000 and 100,000 cases. Run: python -m benchmarks.report_scaling

It works in a new SQLite database, in a temporary folder.
"""

import io
import os
import sys
from collections.abc import Callable, Iterable
from time import process_time
from typing import Any

import numpy as np

from benchmarks import scratch
from benchmarks.simulated import World

SIZES = (10_000, 100_000)
MOST_RATIO = 12
REPEATS = 5
RUBRIC = """
id: quality
name: Quality
construct: Is the answer right?
fields: [input, actual_output]
acceptable_from: 6
bands:
  - {name: b0, scores: [0, 2], description: Wrong.}
  - {name: b1, scores: [3, 5], description: Weak.}
  - {name: b2, scores: [6, 8], description: Good.}
  - {name: b3, scores: [9, 10], description: Complete.}
"""


def build(size: int) -> Callable[[], Any]:
    """Three labels and a fractional score a case, and two slices. Returns what makes the report."""
    from accounts.projects import create_project
    from adjudication.settling import settle_by_majority
    from goldsmith_core.tables.source import Source
    from labeling.cases.importing import import_cases
    from labeling.files.scores import read_scores
    from labeling.review.importing import import_labels
    from labeling.rubrics.versions import add_rubric, read_rubric
    from metrics.calibration.calibrations import calibrate
    from metrics.calibration.limits import limits_for
    from metrics.calibration.scored_gold import scored_gold_of
    from metrics.calibration.scores.importing import import_scores
    from metrics.judge.judges import find_judge
    from metrics.report.calibration_report import evidence

    def csv(header: str, rows: Iterable[str]) -> Source:
        return Source(io.BytesIO("\n".join([header, *rows]).encode()), "rows.csv")

    world, project = World(np.random.default_rng(0)), create_project(f"cases-{size}")
    labels = world.labels(size, [0.1, 0.3, 0.7], 3, 0.85)
    scores = np.clip(labels.band.reshape(3, -1).mean(0) / 3 + 0.1 * world.normal(size), 0, 1)
    rubric = add_rubric(project, read_rubric(RUBRIC, "rubric.yaml"))
    cases = (f"{n},Question {n},Answer {n},{n % 5},{n % 12}" for n in range(size))
    import_cases(project, csv("id,input,actual_output,language,topic", cases))
    given = map("{},r{},b{}".format, labels.case, labels.reviewer, labels.band)
    import_labels(rubric, csv("case,reviewer,label", given))
    settle_by_majority(rubric, None)
    scored = csv("case,score", (f"{n},{score:.6f}" for n, score in enumerate(scores)))
    import_scores(rubric, "judge", read_scores(scored))
    scored_gold = scored_gold_of(find_judge(project, "judge"))
    calibration = calibrate(scored_gold, limits_for(rubric), None, check=True)
    return lambda: evidence(calibration)


def seconds(report: Callable[[], Any]) -> float:
    """Processor time, which a busy machine disturbs less. SQLite runs in this process."""
    start = process_time()
    report()
    return process_time() - start


def main() -> int:
    os.environ["DATABASE_URL"] = ""
    scratch.start()
    reports = [build(size) for size in SIZES]
    small, large = np.median([list(map(seconds, reports)) for _ in range(REPEATS)], axis=0)
    print(f"{SIZES[0]:,} cases: {small:.2f} s\n{SIZES[1]:,} cases: {large:.2f} s")
    print(f"{large / small:.1f} times as long")
    return int(large / small > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
