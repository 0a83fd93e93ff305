"""Alpha with its interval, against a loop. Run: python -m benchmarks.alpha_speed"""

import sys
from time import process_time
from timeit import repeat, timeit

import krippendorff
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.simulated import World
from metrics.stats.figures import Figure
from metrics.stats.raters.agreement import coefficient, resample_pairs
from metrics.stats.raters.resampling import DRAWS

CASES, REVIEWERS = 10_000, 3
LEAST_SPEED_UP = 100


def main() -> int:
    random = np.random.default_rng(0)
    labels = World(random).labels(CASES, [0.1, 0.3, 0.55, 0.8], REVIEWERS, 0.85)
    table, looped = labels.band.reshape(REVIEWERS, CASES), []

    def loop_once() -> None:
        drawn = table[:, random.integers(CASES, size=CASES)]
        looped.append(krippendorff.alpha(drawn, level_of_measurement="ordinal"))

    def measure() -> Figure:
        return coefficient(resample_pairs(labels), "alpha_ordinal")

    # Processor time on one thread: on a busy machine, idle BLAS threads would slow the loop.
    with threadpool_limits(1):
        theirs = timeit(loop_once, timer=process_time, number=DRAWS)
        ours = np.median(repeat(measure, timer=process_time, number=1))
    found = measure()
    low, high = np.quantile(looped, [0.025, 0.975])
    print(f"krippendorff in a loop: {theirs:.1f} s, interval {low:.4f} to {high:.4f}")
    print(f"Goldsmith: {ours * 1000:.0f} ms, interval {found.low:.4f} to {found.high:.4f}")
    print(f"{theirs / ours:.0f} times as fast")
    return int(theirs / ours < LEAST_SPEED_UP)


if __name__ == "__main__":
    sys.exit(main())
