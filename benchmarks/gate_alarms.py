"""How often a release's test fails, for an unchanged application and for a worse one. Seeded.

    python -m benchmarks.gate_alarms

Inputs differ in how often the application answers them well (80% on average), and answers in how
the judge scores them: it fails about 5% of good ones and passes about 10% of bad ones. Half the
cases are held out. The threshold is tuned on the same scores that the drift test compares with.
Each trial has new inputs, a new release and a new baseline, and is decided by the release's code.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from goldens.runtime.baseline import BASELINE_ANSWERS, against
from goldens.runtime.comparisons import MOST_ANSWERS, compare, drift
from goldens.runtime.power import smallest_drop
from metrics.stats.thresholds import Judged, Limits, choose_threshold


class Trial(NamedTuple):
    failed: bool
    answers: int  # to each input


class SimulatedTeam:
    """An application, its release, and its baseline if it has recorded one."""

    def __init__(self, dice: np.random.Generator, inputs: int, *, recorded: bool = True) -> None:
        self.dice, self.skill, half = dice, dice.beta(4, 1, inputs), inputs // 2
        good, centres = (each[:, 0] for each in self.answers(1))
        self.tune, scores = centres[:half], self.scores(centres)
        tuned = Judged(scores[:half], good[:half], np.arange(half))
        mixed = len(set(good[:half])) > 1
        self.threshold = choose_threshold(tuned, Limits(5, 0.1, 0.3)) if mixed else 0.6
        passed, good = (scores >= self.threshold).tolist(), good.tolist()
        sealed = {"passed": 0, "of": 0, "held_out": True}
        self.plan: Any = {
            "stated_baseline": None,
            "held_out": {"passed": sum(passed[half:]), "of": inputs - half},
            "questions": [
                {"golden": n, "passed": passed[n], "of": 1, "held_out": False}
                | (sealed if n >= half else {})
                for n in range(inputs)
            ],
            "tune": [
                {"golden": n, "acceptable": good[n], "agreed": passed[n] == good[n], "of": 1}
                for n in range(half)
            ],
        }
        if recorded:
            own = {n: (sum(each), len(each)) for n, each in self.verdicts(BASELINE_ANSWERS).items()}
            self.plan = against(self.plan, own, list(own)[:20])

    def answers(self, each: int, spoiled: float = 0) -> tuple[Any, Any]:
        """Whether they are good, and the scores around which the judge wavers on them."""
        good = self.dice.random((len(self.skill), each)) < self.skill[:, None] * (1 - spoiled)
        return good, self.dice.normal(np.where(good, 0.8, 0.36), 0.11)

    def scores(self, centres: Any) -> Any:
        return self.dice.normal(centres, 0.1).round(1).clip(0, 1)

    def verdicts(self, each: int, spoiled: float = 0) -> Any:
        passed = self.scores(self.answers(each, spoiled)[1]) >= self.threshold
        return dict(enumerate(passed.tolist()))

    def run(self, spoiled: float = 0) -> Trial:
        verdicts = self.verdicts(MOST_ANSWERS, spoiled)
        asked = []

        def ask(count: int) -> Any:
            asked.append(count)
            return {n: each[:count] for n, each in verdicts.items()}

        rescored: Any = dict(enumerate((self.scores(self.tune) >= self.threshold).tolist()))
        return Trial(compare(self.plan, ask).alarm or drift(self.plan, rescored).alarm, asked[-1])

    def spoiled_as_promised(self) -> float:
        """The share of good answers that must go bad for the drop that a run says it catches."""
        drop = smallest_drop(self.plan, range(len(self.skill))) or 1  # type: ignore[arg-type]
        good, bad = (
            np.mean(self.scores(self.dice.normal(centre, 0.11, 2000)) >= self.threshold)
            for centre in (0.8, 0.36)
        )
        return float(min(drop / (self.skill.mean() * (good - bad)), 1))


def teams(inputs: int, count: int, *, recorded: bool = True) -> Iterator[SimulatedTeam]:
    dice = np.random.default_rng(inputs)
    return (SimulatedTeam(dice, inputs, recorded=recorded) for _ in range(count))


def trials(inputs: int, count: int, spoiled: float = 0, *, recorded: bool = True) -> Any:
    """The share that fail, and the mean number of answers an input."""
    return np.mean([team.run(spoiled) for team in teams(inputs, count, recorded=recorded)], axis=0)


def row(inputs: int, count: int, *, recorded: bool = True) -> str:
    unchanged, answers = trials(inputs, count, recorded=recorded)
    caught = [trials(inputs, 1000, share, recorded=recorded)[0] for share in (0.1, 0.3)]
    promised = teams(inputs, 500, recorded=recorded)
    caught.append(np.mean([team.run(team.spoiled_as_promised()).failed for team in promised]))
    cells = [f"{unchanged:.2%}", f"{answers:.2f}", *(f"{share:.1%}" for share in caught)]
    return f"| {inputs} | {'recorded' if recorded else 'the goldens'} | {' | '.join(cells)} |"


def main() -> None:
    print("| Inputs | Baseline | Unchanged | Answers | 10% go bad | 30% | The stated drop |")
    print(row(200, 10_000), row(50, 10_000), row(200, 2000, recorded=False), sep="\n", flush=True)
    rates = [np.mean([team.run().failed for _ in range(400)]) for team in teams(200, 200)]
    median, high = np.percentile(rates, [50, 95])
    print(f"False alarms across baselines: median {median:.1%}, 95th percentile {high:.1%}")


if __name__ == "__main__":
    main()
