"""The product's own search and test, with models that answer in this process."""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

from metrics.diagnostics.improving.material import GoldCase, Wording
from tests.house_rules import InProcess, answers, deaf, material_of, obedient, searched

UNSEEN, REPEATS = 600, 5


def unseen_cost(made: list[Any], model: Callable[..., Any], wording: Wording, line: float) -> float:
    """Per case, on the last answers, which the search never had."""
    cases = [GoldCase(pk, pk, made[pk].acceptable) for pk in range(len(made) - UNSEEN, len(made))]
    opinions = InProcess(made, model).judge(wording, cases)
    wrong = [c for c, o in zip(cases, opinions, strict=True) if (o.score >= line) != c.acceptable]
    return sum(1 if case.acceptable else 5 for case in wrong) / UNSEEN


def with_nothing_to_find(trials: int) -> None:
    print(f"Nothing to find, {trials} trials a row")
    print("cases  bad  group  signal | chose another  claimed  claimed in 5 runs")
    for count, bad, group, signal in [(150, 0.3, 1, 0), (450, 0.08, 1, 6), (360, 0.25, 4, 3)]:
        chose = claimed = ever = 0
        for seed in range(trials):
            made = list(answers(seed, count, bad=bad))
            models, material = (
                InProcess(made, partial(deaf, signal=signal)),
                material_of(made, group),
            )
            runs = [searched(material, models, repeat) for repeat in range(REPEATS)]
            chose += runs[0][0].best is not runs[0][0].start
            claimed, ever = claimed + runs[0][1], ever + any(gain for _, gain in runs)
        shares = "  ".join(f"{each / trials:13.1%}" for each in (chose, claimed, ever))
        print(f"{count:5} {bad:4.0%} {group:6} {signal:7} | {shares}", flush=True)


def with_a_rule_to_find(trials: int) -> None:
    print(f"A rule to find, {trials} trials a row")
    print("cases  bad | halved the cost  claimed  cost before  after  calls (medians)")
    for count, bad in [(50, 0.08), (150, 0.25), (450, 0.08), (900, 0.08)]:
        rows = []
        for seed in range(trials):
            made = list(answers(seed, count + UNSEEN, bad=bad))
            search, gain = searched(material_of(made[:count]), models := InProcess(made, obedient))
            before, after = (
                unseen_cost(made, obedient, each.wording, each.result.threshold)
                for each in (search.start, search.best)
            )
            rows.append((after <= before / 2, gain, before, after, len(models.replies)))
        halved, gains, *rest = zip(*rows, strict=True)
        shares = f"{sum(halved) / trials:15.0%} {sum(gains) / trials:8.0%}"
        print(
            f"{count:5} {bad:4.0%} | {shares}",
            *(f"{median(each):9.2f}" for each in rest),
            flush=True,
        )


def main(trials: int) -> None:
    with_a_rule_to_find(trials // 2)
    with_nothing_to_find(trials)
