"""How often `judge compare` names a better judge. Run: python -m benchmarks.judge_comparison"""

import sys

import numpy as np

from benchmarks.coverage import GROUPINGS
from benchmarks.simulated import World
from metrics.stats.comparison import Candidate, better_of
from metrics.stats.groups import Bools
from metrics.stats.thresholds import Judged, Limits, choose_threshold

TRIALS, MOST_OFTEN = 2000, 0.05
SIZES, BAD = (100, 400, 2000), 0.08
LIMITS = Limits()
# A judge is its two error rates, or the gap between its scores for good and bad answers.
Judge = tuple[float, float] | float
PAIRS: dict[str, tuple[Judge, Judge, bool]] = {
    "The same error rates": ((0.2, 0.1), (0.2, 0.1), True),
    "The same cost, from different errors": ((0.23, 0.02), (0.0, 0.12), True),
    "The same quality, each at its best threshold": (2.5, 2.5, True),
    "5% false passes against 60%": ((0.05, 0.15), (0.6, 0.05), False),
}


def scores(world: World, acceptable: Bools, judge: Judge) -> Candidate:
    if isinstance(judge, tuple):
        return Candidate(world.judged(acceptable, *judge), 0.5)
    whole = np.clip(np.round(3 + 1.6 * (judge * acceptable + world.normal(len(acceptable)))), 0, 10)
    judged = Judged(whole / 10, acceptable, world.groups(len(acceptable)))
    return Candidate(judged, choose_threshold(judged, LIMITS), chosen_on_gold=True)


def named(world: World, n: int, new: Judge, old: Judge) -> tuple[float, int]:
    """How often either is named, and how many times the one named had more of both errors."""
    times = wrongly = 0
    for _ in range(TRIALS):
        good = ~world.events(n, BAD)
        pair = {"new": scores(world, good, new), "old": scores(world, good, old)}
        if better := better_of(pair["new"], pair["old"], LIMITS.false_pass_cost):
            own, other = pair.pop(better).mistakes, pair.popitem()[1].mistakes
            times += 1
            wrongly += all(own[side].sum() > other[side].sum() for side in (good, ~good))
    return times / TRIALS, wrongly


def main() -> int:
    print(
        "| The two judges have |", " | ".join(f"n = {n:,}" for n in SIZES), "|\n|---|---|---|---|"
    )
    most, wrongly = 0.0, 0
    for name, (new, old, equal) in PAIRS.items():
        cells = []
        for n in SIZES:
            found = [
                named(World(np.random.default_rng(n), *each), n, new, old) for each in GROUPINGS
            ]
            cells.append(" / ".join(f"{100 * share:.1f}" for share, _ in found))
            most = max(most, *(share * equal for share, _ in found))
            wrongly += sum(count for _, count in found)
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    print(f"\nOf equal judges, one was named at most {most:.1%} of the time.")
    print(f"The one with more of both errors was named {wrongly} times.")
    return int(most > MOST_OFTEN or wrongly > 0)


if __name__ == "__main__":
    sys.exit(main())
