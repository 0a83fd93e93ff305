"""How often, and how soon, weekly random samples refute a verified judge."""

import numpy as np

from benchmarks.false_verification.checks import LIMITS, MOST_OFTEN
from benchmarks.simulated import World
from metrics.stats.refutation import excesses
from metrics.stats.thresholds import Judged

YEARS, WEEKS = 1000, 52
LEAST_POWER = 0.8


def weeks(
    world: World, count: int, size: int, bad: float, rates: tuple[float, float]
) -> list[Judged]:
    judged = world.judged(~world.events(count * size, bad), *rates)
    return [judged.where(np.arange(week * size, (week + 1) * size)) for week in range(count)]


def refuted_in_week(samples: list[Judged]) -> float:
    return min((excess.samples.stop for excess in excesses(samples, 0.5, LIMITS)), default=np.inf)


def years_refuted(size: int, bad: float, rates: tuple[float, float]) -> float:
    world = World(np.random.default_rng(size))
    years = (weeks(world, WEEKS, size, bad, rates) for _ in range(YEARS))
    return float(np.mean([refuted_in_week(year) <= WEEKS for year in years]))


def refuted_at_once(good_weeks: int) -> float:
    """A judge that was well within its limits starts to pass half of the bad answers."""
    world, count = World(np.random.default_rng(good_weeks)), 0
    for _ in range(YEARS):
        before = weeks(world, good_weeks, 100, 0.08, (0.02, 0.1)) if good_weeks else []
        last = world.judged(np.arange(250) >= 20, 0.5, 0.1)
        last = Judged(last.scores, last.acceptable, -1 - last.groups)
        count += refuted_in_week([*before, last]) == good_weeks + 1
    return count / YEARS


def meets_its_goal() -> bool:
    false_pass, false_fail = LIMITS.max_false_pass, LIMITS.max_false_fail
    at_limits = {
        "False passes": (false_pass, 0.05),
        "False fails": (0.02, false_fail),
        "Both": (false_pass, false_fail),
    }
    samples = [(100, 0.08), (250, 0.08), (1000, 0.3)]
    print(
        "\n| At the limit |", " | ".join(f"{n:,} a week, {bad:.0%} bad" for n, bad in samples), "|"
    )
    print("|---|---|---|---|")
    most = 0.0
    for name, rates in at_limits.items():
        found = [years_refuted(*sample, rates) for sample in samples]
        print(f"| {name} |", " | ".join(f"{100 * share:.1f}" for share in found), "|", flush=True)
        most = max(most, *found)
    power = [refuted_at_once(good_weeks) for good_weeks in (0, 26)]
    print(f"\nPassing half, refuted by one sample with 20 bad answers: {power[0]:.1%}")
    print(f"The same after 26 good weeks: {power[1]:.1%}")
    for size in (100, 250):
        world = World(np.random.default_rng(size))
        took = [refuted_in_week(weeks(world, 32, size, 0.08, (0.3, 0.1))) for _ in range(YEARS)]
        median, slow = np.quantile(took, [0.5, 0.9], method="higher")
        print(f"Passing 30%, {size} a week: refuted in {median:g} weeks (median), {slow:g} (90%)")
    return most <= MOST_OFTEN and min(power) >= LEAST_POWER
