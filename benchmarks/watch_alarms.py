"""How often the watch raises an alarm, and whether A against B's intervals hold. Seeded.

    python -m benchmarks.watch_alarms

The application answers 90% of inputs well. The judge passes 95% of good answers and 10% of bad
ones, unless a row says otherwise. Each week has one batch, of which 30 cases are labelled.
"""

import numpy as np

from goldens.watch.alarm_thresholds import fall_in_pass_rate, fall_in_samples
from metrics.stats.pass_rate import corrected_difference, corrected_pass_rate, rate_difference

WEEKS, SAMPLE, GOOD = 52, 30, 0.9


def first_alarm(
    dice: np.random.Generator, cases: int, spread: float, fall_after: int = WEEKS, seen: bool = True
) -> float:
    """The weeks from the fall, or from the start, to the first alarm; infinite if there is none.

    `spread` is how much the traffic moves the true rate from week to week. If the fall of 10
    points is not `seen`, the judge passes the new bad answers as it passes good ones.
    """
    usual = dice.normal(GOOD, spread, WEEKS).clip(0, 1)
    good = usual - 0.1 * (np.arange(WEEKS) >= fall_after)
    looks_good = good if seen else usual
    # The sample is part of the batch.
    kinds = dice.multinomial(SAMPLE, np.c_[good, looks_good - good, 1 - looks_good])
    passed = dice.binomial(kinds, [0.95, 0.95, 0.1]).sum(1)
    passed += dice.binomial(cases - SAMPLE, 0.95 * looks_good + 0.1 * (1 - looks_good))
    start = fall_after % WEEKS
    for week in range(start + 1, WEEKS + 1):
        by_judge = fall_in_pass_rate(passed[:week] / cases, [cases] * week)
        if by_judge or fall_in_samples(kinds[:week, 0], [SAMPLE] * week):
            return week - start
    return np.inf


def false_alarms(cases: int, spread: float, years: int) -> float:
    dice = np.random.default_rng(cases)
    return float(np.isfinite([first_alarm(dice, cases, spread) for _ in range(years)]).mean())


def weeks_to_see(cases: int, fall_after: int, seen: bool, years: int) -> list[float]:
    """The median and the 90th percentile."""
    dice = np.random.default_rng(cases)
    weeks = [first_alarm(dice, cases, 0.01, fall_after, seen) for _ in range(years)]
    return np.percentile(weeks, [50, 90], method="higher").tolist()


def covered(inputs: int, sample: int, gain: float, favour: float, trials: int) -> list[float]:
    """How often the raw and the corrected interval hold the true gain, and the latter's half-width.

    Both versions answer the same inputs, which differ in difficulty. The judge passes `favour` of
    B's bad answers.
    """
    dice, found = np.random.default_rng(inputs), []
    for _ in range(trials):
        skill, rates, verdicts = dice.beta(4, 1, inputs), [], []
        for chance, false_passes in ((skill, 0.1), (skill + (1 - skill) * gain / 0.2, favour)):
            good = dice.random(inputs) < chance
            verdicts.append(dice.random(inputs) < np.where(good, 0.95, false_passes))
            sampled = dice.permutation(inputs) < sample
            rates.append(corrected_pass_rate(verdicts[-1].astype(np.int64), sampled, good))
        pairs = (np.arange(inputs), np.arange(inputs))
        raw = rate_difference(verdicts[0], verdicts[1], pairs)
        fixed = corrected_difference(rates[0], rates[1], (inputs, inputs))
        hold = [each.low <= gain <= each.high for each in (raw, fixed)]
        found.append([*hold, (fixed.high - fixed.low) / 2])
    return np.mean(found, axis=0).tolist()


def main() -> None:
    print("| Cases a week | Traffic moves the rate by | Years with a false alarm |")
    for cases, spread in ((50, 0), (200, 0.02), (2000, 0), (2000, 0.02), (2000, 0.03)):
        print(f"| {cases:,} | {spread:.0%} | {false_alarms(cases, spread, 1000):.1%} |", flush=True)
    print("\n| Cases a week | Weeks before | The judge sees it | Weeks to an alarm: median, 90% |")
    seen = [(cases, weeks, True) for cases in (2000, 200) for weeks in (4, 26)]
    for row in (*seen, (2000, 26, False)):
        print(f"| {' | '.join(map(str, row))} | {weeks_to_see(*row, 300)} |", flush=True)
    print("\n| Inputs | Labelled of each | Gain | B's bad passed | Raw, corrected, half-width |")
    for each in (
        (2000, 50, 0, 0.1),
        (2000, 50, 0, 0.6),
        (2000, 200, 0.05, 0.6),
        (200, 50, 0.05, 0.6),
        (60, 50, 0, 0.6),
    ):
        figures = " | ".join(f"{figure:.1%}" for figure in covered(*each, 2000))
        print(f"| {' | '.join(map(str, each))} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
