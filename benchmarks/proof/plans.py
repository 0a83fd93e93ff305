"""How often a plan's range, made from a pilot, holds the labels that a proof really takes."""

import numpy as np

from benchmarks.proof.team import LIMITS, SETTINGS, Setting, labels_for
from metrics.stats.proof.budget import labels_needed, plausible_shares
from metrics.stats.proof.choosing import errors_on_grid
from metrics.stats.proof.power import FLAWLESS, plausible_curves
from metrics.stats.thresholds import Judged

PILOTS, SIZES, GOAL = 200, (100, 300, 1000), 0.9


def ranges(setting: Setting, random: np.random.Generator, size: int) -> list[float]:
    """The ends of the judge's range and of the floor's. An open end is infinite."""
    good = random.random(size) >= setting.bad_share
    passed, failed = errors_on_grid(Judged(setting.scores(random, good), good, np.arange(size)))
    shares = plausible_shares(passed.groups, size)
    needs = (
        labels_needed(of, shares, LIMITS) for of in (plausible_curves(passed, failed), FLAWLESS)
    )
    return [np.inf if end is None else end for need in needs for end in (need.low, need.high)]


def meets_its_goal() -> bool:
    print("| Bad | AUC | Need | Pilot | Held | Median range | Has an upper end | Of the floor |")
    print("|---|---|---|---|---|---|---|---|")
    met = True
    for setting in SETTINGS:
        need, widths = labels_for(setting, 0.8, tune=False), []
        for size in SIZES:
            random = np.random.default_rng(size)
            found = np.array([ranges(setting, random, size) for _ in range(PILOTS)])
            held = np.mean((found[:, 0] <= need) & (need <= found[:, 1]))
            low, high, *floor = np.quantile(found, 0.5, axis=0, method="nearest")
            print(
                f"| {setting} | {need:,} | {size:,} | {held:.1%} | {low:,.0f} to {high:,.0f} | "
                f"{np.isfinite(found[:, 1]).mean():.0%} | {floor[0]:,.0f} to {floor[1]:,.0f} |",
                flush=True,
            )
            met &= size != SIZES[0] or held >= GOAL
            widths.append(1 / low - 1 / high)  # on this scale an open range has a width too
        met &= widths == sorted(widths, reverse=True)
    print()
    return bool(met)
