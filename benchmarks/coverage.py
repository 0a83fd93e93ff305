"""How often the 95% intervals hold the truth. Run: python -m benchmarks.coverage [TRIALS]"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.simulated import World
from metrics.stats.confusion import error_rates
from metrics.stats.figures import Figure
from metrics.stats.pass_rate import corrected_pass_rate
from metrics.stats.raters.agreement import coefficient, resample_pairs

LEAST_COVERAGE = 0.93
SIZES = (50, 200, 1000)
GROUPINGS = ((1, 0.0), (8, 0.3), (8, 0.7))
BATCH = 5000

# One trial: a figure, and the truth that its interval should hold.
Trial = Callable[[World, int], tuple[Figure, float]]


def error_rate(
    which: int, failures: float, rate: float, world: World, n: int
) -> tuple[Figure, float]:
    judged = world.judged(~world.events(n, failures), rate, rate)
    return error_rates(judged, 0.5)[which], rate


def alpha(cuts: list[float], reviewers: int, reliability: float) -> Trial:
    def measure(world: World, n: int) -> Figure:
        labels = world.labels(n, cuts, reviewers, reliability)
        return coefficient(resample_pairs(labels), "alpha_ordinal")

    truth = measure(World(np.random.default_rng(0)), 1_000_000).value
    assert truth is not None
    return lambda world, n: (measure(world, n), truth)


def pass_rate(failures: float, world: World, n: int) -> tuple[Figure, float]:
    batch = world.judged(~world.events(BATCH, failures), 0.2, 0.1)
    sampled = world.random.permutation(BATCH) < n
    found = corrected_pass_rate(batch.scores.astype(int), sampled, batch.acceptable)
    return found, batch.acceptable.mean()


def scenarios() -> dict[str, Trial]:
    return {
        "False-pass rate 10%, 30% failures": partial(error_rate, 0, 0.3, 0.1),
        "False-pass rate 3%, 5% failures": partial(error_rate, 0, 0.05, 0.03),
        "False-fail rate 20%, 30% failures": partial(error_rate, 1, 0.3, 0.2),
        "False-fail rate 3%, 5% failures": partial(error_rate, 1, 0.05, 0.03),
        "Alpha, 2 bands, 30% failures": alpha([0.3], 2, 0.85),
        "Alpha, 2 bands, 5% failures": alpha([0.05], 2, 0.85),
        "Alpha, 5 even bands, 3 reviewers": alpha([0.1, 0.3, 0.55, 0.8], 3, 0.85),
        "Alpha, 5 bands, 80% in the top one": alpha([0.02, 0.05, 0.1, 0.2], 2, 0.85),
        "Corrected pass rate, 30% failures": partial(pass_rate, 0.3),
        "Corrected pass rate, 3% failures": partial(pass_rate, 0.03),
    }


def coverage(trial: Trial, world: World, n: int, trials: int) -> float:
    """Over the trials where the figure is defined: an undefined one claims nothing."""
    results = (trial(world, n) for _ in range(trials))
    return float(np.mean([f.low <= truth <= f.high for f, truth in results if f.value is not None]))


def main(trials: int = 1000) -> int:
    print("| Figure |", " | ".join(f"n = {n:,}" for n in SIZES), "|\n|---|---|---|---|")
    least = 1.0
    for name, trial in scenarios().items():
        cells = []
        for n in SIZES:
            worlds = [World(np.random.default_rng(n), *grouping) for grouping in GROUPINGS]
            found = [coverage(trial, world, n, trials) for world in worlds]
            cells.append(" / ".join(f"{100 * share:.1f}" for share in found))
            least = min(least, *found)
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    print(f"\nLeast coverage: {least:.1%}")
    return int(least < LEAST_COVERAGE)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
