"""How often a release's test fails, for an unchanged application and for a worse one. Seeded.

    python -m benchmarks.gate_alarms [one|four]

Inputs differ in how often the application answers them well (80% on average), and answers in how
the judge scores them: it fails about 5% of good ones and passes about 10% of bad ones. Half the
cases are held out. The threshold is tuned on the same scores that the drift test compares with.
Each trial has new inputs, a new release and a new baseline, and is decided by the release's code.

With four criteria, each has its own judge and five regression goldens, and all judge the same
answers. Whether an answer is good is either independent between criteria, or has a latent
correlation of 0.7, as has each input's difficulty.
"""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr

from goldens.runtime.baseline import BASELINE_ANSWERS, against
from goldens.runtime.comparisons import MOST_ANSWERS, compare, drift, regression_tries
from goldens.runtime.power import smallest_drop
from metrics.stats.thresholds import Judged, Limits, choose_threshold

CRITERIA, REGRESSION_GOLDENS = 4, 5


class Trial(NamedTuple):
    failed: bool
    answers: int  # to each input


class SimulatedTeam:
    """An application, its release, and its baseline if it has recorded one."""

    def __init__(self, dice: np.random.Generator, inputs: int, *, recorded: bool = True) -> None:
        self.dice, half = dice, inputs // 2
        self.skill = self.uniform(inputs) ** (1 / 4)  # a Beta(4, 1) distribution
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

    def uniform(self, *shape: int) -> Any:
        return self.dice.random(shape)

    def answers(self, each: int, spoiled: float = 0) -> tuple[Any, Any]:
        """Whether they are good, and the scores around which the judge wavers on them."""
        good = self.uniform(len(self.skill), each) < self.skill[:, None] * (1 - spoiled)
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


class SimulatedCriterion(SimulatedTeam):
    """One of four. Those with the same `seed` share a part of what makes an answer good."""

    def __init__(self, dice: np.random.Generator, inputs: int, seed: int, shared: float) -> None:
        self.common, self.shared = np.random.default_rng(seed), shared
        super().__init__(dice, inputs)
        self.plan["criteria"] = CRITERIA

    def uniform(self, *shape: int) -> Any:
        common, own = self.common.normal(size=shape), self.dice.normal(size=shape)
        return ndtr(self.shared**0.5 * common + (1 - self.shared) ** 0.5 * own)

    def regresses(self) -> bool:
        verdicts = self.verdicts(regression_tries(CRITERIA * REGRESSION_GOLDENS))
        return not all(any(verdicts[n]) for n in range(REGRESSION_GOLDENS))


def four_criteria(inputs: int, count: int, shared: float) -> Any:
    """The share that fail unchanged, their answers an input, and the share in which the first
    criterion fails once 10% of its good answers have gone bad."""
    dice, results = np.random.default_rng(inputs), []
    for seed in range(count):
        criteria = [SimulatedCriterion(dice, inputs, seed, shared) for _ in range(CRITERIA)]
        failed, answers = zip(*(each.run() for each in criteria), strict=True)
        regressed = [each.regresses() for each in criteria]
        results.append([any([*failed, *regressed]), max(answers), criteria[0].run(0.1).failed])
    return np.mean(results, axis=0)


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


def several() -> None:
    print("| Inputs | Correlation | Unchanged | Answers | 10% go bad on one criterion |")
    for inputs, shared in ((200, 0), (200, 0.7), (50, 0), (50, 0.7)):
        unchanged, answers, caught = four_criteria(inputs, 4000, shared)
        print(
            f"| {inputs} | {shared} | {unchanged:.2%} | {answers:.2f} | {caught:.1%} |", flush=True
        )


def one() -> None:
    print("| Inputs | Baseline | Unchanged | Answers | 10% go bad | 30% | The stated drop |")
    print(row(200, 10_000), row(50, 10_000), row(200, 2000, recorded=False), sep="\n", flush=True)
    rates = [np.mean([team.run().failed for _ in range(400)]) for team in teams(200, 200)]
    median, high = np.percentile(rates, [50, 95])
    print(f"False alarms across baselines: median {median:.1%}, 95th percentile {high:.1%}")


if __name__ == "__main__":
    for name, table in {"one": one, "four": several}.items():
        if sys.argv[1:] in ([], [name]):
            table()
