"""A judge at the limit, and a lead who first labels the cases on which it does well."""

import random
from collections.abc import Callable

import numpy as np

from benchmarks.false_verification.checks import LIMITS, MOST_OFTEN, TRIALS, passes_check
from benchmarks.simulated import World
from labeling.rounds.samples import RandomDraw
from labeling.rounds.selection import sample_of, with_labelled
from metrics.calibration.random_samples import Sampling

BAD = 1000  # unacceptable held-out cases in the batch
# The judge passes no bad answer of the easy slice, and enough of the others to be at the limit.
EASY = 300
CASES = frozenset(range(BAD))


def filtered() -> list[int]:
    return list(range(EASY))


def stratified() -> list[int]:
    """An equal share for each of four slices, of which three are small and easy."""
    slices = [list(range(start, EASY, 3)) for start in range(3)] + [list(range(EASY, BAD))]
    return sample_of(slices, 200)


def verified(first_round: Callable[[], list[int]], size: int, *, all_gold: bool) -> float:
    """The lead checks after the first round, and after each of two random ones of `size` cases."""
    random.seed(size)
    world, count = World(np.random.default_rng(size)), 0
    rates = np.where(np.arange(BAD) < EASY, 0, LIMITS.max_false_pass * BAD / (BAD - EASY))
    for _ in range(TRIALS):
        passed, labelled, draws = world.events(BAD, rates), set(first_round()), []
        checks = []
        for number in range(3):
            if number:
                rest = sorted(CASES - labelled)
                new = sample_of([rest], size)
                drawn = frozenset(with_labelled(new, sorted(labelled), len(new) / len(rest)))
                draws.append(RandomDraw(CASES, drawn, drawn, number))
                labelled |= drawn
            sampling = Sampling(
                draws, frozenset(labelled), frozenset(), frozenset(), lambda c: not c
            )
            if evidence := labelled if all_gold else sampling.random_part(CASES).cases:
                checks.append(passed[sorted(evidence)])
        count += any(passes_check(world, each, number) for number, each in enumerate(checks, 1))
    return count / TRIALS


def meets_its_goal() -> bool:
    print("\n| The lead first labels | Then 50 twice | Then 200 twice | Were all gold counted |")
    print("|---|---|---|---|")
    most = 0.0
    for name, first_round in [("A filtered round", filtered), ("A stratified round", stratified)]:
        found = [verified(first_round, size, all_gold=False) for size in (50, 200)]
        cells = [*found, verified(first_round, 50, all_gold=True)]
        print(f"| {name} |", " | ".join(f"{100 * share:.1f}" for share in cells), "|", flush=True)
        most = max(most, *found)
    return most <= MOST_OFTEN
