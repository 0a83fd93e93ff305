"""A judge at the limit, and a lead who checks again and again."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.coverage import GROUPINGS, SIZES
from benchmarks.simulated import World
from metrics.stats.groups import Bools
from metrics.stats.thresholds import Judged, Limits
from metrics.stats.verification import bounds, under_limits

MOST_OFTEN = 0.05
TRIALS = 2000
TRIES = 10
ACCEPTABLE = 100
LIMITS = Limits()


# Which of the unacceptable held-out cases pass, at each check that the lead makes.
Lead = Callable[[World, int], Iterator[Bools]]


def one_check(world: World, n: int) -> Iterator[Bools]:
    yield world.events(n, LIMITS.max_false_pass)


def ten_judges(world: World, n: int) -> Iterator[Bools]:
    return (world.events(n, LIMITS.max_false_pass) for _ in range(TRIES))


def growing_set(world: World, n: int) -> Iterator[Bools]:
    """One judge, checked again each time that n / 2 cases are added."""
    everything = world.events(n * (TRIES + 1) // 2, LIMITS.max_false_pass)
    return (everything[: n * (tried + 2) // 2] for tried in range(TRIES))


def passes_check(world: World, passed: Bools, number: int) -> bool:
    """The judge never fails a good answer, so only the false-pass bound is in its way."""
    n, limit = len(passed), LIMITS.max_false_pass
    # Only to save time: no bound is within one standard error of its rate.
    if passed.mean() > limit - np.sqrt(limit * (1 - limit) / n):
        return False
    held_out = Judged(
        scores=np.r_[passed, np.ones(ACCEPTABLE)],
        acceptable=np.arange(n + ACCEPTABLE) >= n,
        groups=np.r_[world.groups(n), n + np.arange(ACCEPTABLE)],
    )
    return under_limits(*bounds(held_out, 0.5, number), LIMITS)


def verified(lead: Lead, world: World, n: int, counted: bool) -> float:
    def ever() -> bool:
        return any(
            passes_check(world, passed, number if counted else 1)
            for number, passed in enumerate(lead(world, n), start=1)
        )

    return float(np.mean([ever() for _ in range(TRIALS)]))


def meets_its_goal() -> bool:
    leads = [
        ("One check", one_check, True),
        ("Ten judges in turn", ten_judges, True),
        ("Ten checks, adding cases", growing_set, True),
        ("Ten judges, were checks not counted", ten_judges, False),
    ]
    print("| The lead tries |", " | ".join(f"n = {n:,}" for n in SIZES), "|\n|---|---|---|---|")
    most = 0.0
    for name, lead, counted in leads:
        cells = []
        for n in SIZES:
            worlds = [World(np.random.default_rng(n), *grouping) for grouping in GROUPINGS]
            found = [verified(lead, world, n, counted) for world in worlds]
            cells.append(" / ".join(f"{100 * share:.1f}" for share in found))
            most = max(most, *found) if counted else most
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    return most <= MOST_OFTEN
