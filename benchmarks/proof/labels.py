"""The labels that it takes to verify a judge: on tune and held out, second labels and rulings."""

import numpy as np

from benchmarks.proof.team import LIMITS, SETTINGS, Setting, chance, labels_for
from metrics.stats.proof.budget import labels_needed
from metrics.stats.proof.power import FLAWLESS

GOAL_LABELS, GOAL_CHANCE, TRIALS = 1400, 0.8, 2000
# Whole scores can fall well or badly for the limits, so it is also tried half a point lower.
SHIFTED = Setting(0.08, 0.988, good_mean=7.5)


def meets_its_goal() -> bool:
    print("| Bad answers | AUC | 50% chance | 80% chance | Floor |\n|---|---|---|---|---|")
    for setting in [*SETTINGS, SHIFTED]:
        floor = labels_needed(FLAWLESS, np.array([setting.bad_share]), LIMITS).likely
        cells = (labels_for(setting, 0.5), labels_for(setting, 0.8), floor)
        print(f"| {setting} |", " | ".join(f"{cell:,}" for cell in cells), "|", flush=True)
    found = chance(SETTINGS[1], GOAL_LABELS, TRIALS)
    print(f"\nFrom {GOAL_LABELS:,} labels: {found:.1%}.")
    print(f"Half a point lower: {chance(SHIFTED, GOAL_LABELS, TRIALS):.1%}.")
    unconfirmed = chance(SETTINGS[1], GOAL_LABELS, TRIALS, confirm=False)
    print(f"If bad labels were not confirmed: {unconfirmed:.1%}.\n")
    return found >= GOAL_CHANCE
