"""How often a release's test fails, for an unchanged application and for a worse one. Seeded.

    python -m benchmarks.gate_alarms

Inputs differ in how often the application answers them well (80% on average), and answers in how
the judge scores them: it fails about 5% of good ones and passes about 10% of bad ones. Half the
cases are held out. The threshold is tuned on the same scores that the baseline comes from.
"""

import random
from typing import Any

import numpy as np

from goldens.runtime.comparisons import drift, quality
from metrics.stats.thresholds import Judged, Limits, choose_threshold

TRIALS = 2000


def answer(dice: random.Random, chance_good: float) -> tuple[bool, float]:
    """Whether it is good, and the score around which the judge wavers on it."""
    good = dice.random() < chance_good
    return good, dice.gauss(0.8 if good else 0.36, 0.11)


def score(dice: random.Random, centre: float) -> float:
    return min(1, max(0, round(dice.gauss(centre, 0.1), 1)))


def run_fails(dice: random.Random, inputs: int, spoiled: float) -> bool:
    skill = [dice.betavariate(4, 1) for _ in range(inputs)]
    good, centres = zip(*(answer(dice, chance) for chance in skill), strict=True)
    scores, half = [score(dice, centre) for centre in centres], inputs // 2
    tuned = Judged(np.array(scores[:half]), np.array(good[:half]), np.arange(half))
    threshold = choose_threshold(tuned, Limits(5, 0.1, 0.3)) if len(set(good[:half])) > 1 else 0.6
    passed = [each >= threshold for each in scores]
    plan: dict[str, Any] = {
        "stated_baseline": None,
        "held_out": {"passed": sum(passed[half:]), "of": inputs - half},
        "questions": [
            {
                "golden": n,
                "passed": passed[n] * (n < half),
                "of": int(n < half),
                "held_out": n >= half,
            }
            for n in range(inputs)
        ],
        "tune": [
            {"golden": n, "acceptable": good[n], "agreed": passed[n] == good[n], "of": 1}
            for n in range(half)
        ],
    }
    new = [answer(dice, chance * (1 - spoiled))[1] for chance in skill]

    def verdicts(of: Any) -> Any:
        return {n: score(dice, centre) >= threshold for n, centre in enumerate(of)}

    return quality(plan, verdicts(new)).alarm or drift(plan, verdicts(centres[:half])).alarm


def alarm_rate(inputs: int, *, spoiled: float = 0, trials: int = TRIALS) -> float:
    dice = random.Random(inputs)
    return sum(run_fails(dice, inputs, spoiled) for _ in range(trials)) / trials


if __name__ == "__main__":
    print("| Inputs | Unchanged | 10% of good answers go bad | 30% go bad |")
    for size in (50, 200):
        rates = (f"{alarm_rate(size, spoiled=share):.1%}" for share in (0, 0.1, 0.3))
        print(f"| {size:,} | {' | '.join(rates)} |", flush=True)
