"""How often each bound that a check's sentences state holds."""

from itertools import product

import numpy as np

from benchmarks.proof.known_judges import GROUPINGS, KnownJudge, SmoothScores, scored_by
from benchmarks.simulated import World
from metrics.stats.groups import Floats
from metrics.stats.proof.choosing import Choice, choose_on_held_out
from metrics.stats.proof.passed_answers import bad_among_passed
from metrics.stats.thresholds import Limits
from metrics.stats.verification import bounds

GOAL, TRIALS, GROUPED_TRIALS = 0.95, 1000, 300
JUDGES = [SmoothScores(0.02, 0.15), SmoothScores(0.08, 0.25), SmoothScores(0.3, 0.3)]
SAMPLES = [(200, 0.08), (1000, 0.08), (2000, 0.3)]
BOUNDS = ("False passes", "False fails", "Bad among the passed answers")


def held(judge: KnownJudge, cases: int, share: float, grouping: tuple[int, float, bool]) -> Floats:
    """For a chosen threshold and a fixed one, the share of trials in which each bound held."""
    size, correlation, opposed = grouping
    world, rows = World(np.random.default_rng(cases), size, correlation), []
    for _ in range(TRIALS if size == 1 else GROUPED_TRIALS):
        sample = scored_by(judge, world, ~world.events(cases, share), opposed)
        chosen = choose_on_held_out(sample, Limits(), 1, 0.5)
        for choice in (chosen, None):
            stated = choice or Choice(0.5, *bounds(sample, 0.5, 1))
            false_pass, false_fail = judge.true_rates(stated.threshold)
            among = share * false_pass / (share * false_pass + (1 - share) * (1 - false_fail))
            rows += [
                false_pass <= stated.false_pass_bound,
                false_fail <= stated.false_fail_bound,
                among <= bad_among_passed(sample, stated.threshold, 1, choice),
            ]
    return np.asarray(np.reshape(rows, (-1, 2, len(BOUNDS))).mean(0))


def meets_its_goal() -> bool:
    lowest = np.array(
        [
            np.min([held(j, *sample, grouping) for j, sample in product(JUDGES, SAMPLES)], axis=0)
            for grouping in GROUPINGS
        ]
    )
    print("| The bound on | Threshold chosen | Threshold fixed |\n|---|---|---|")
    for name, both in zip(BOUNDS, lowest.T, strict=True):
        cells = (" / ".join(f"{100 * share:.1f}" for share in shares) for shares in both)
        print(f"| {name} |", " | ".join(cells), "|")
    return bool(lowest.min() >= GOAL)
