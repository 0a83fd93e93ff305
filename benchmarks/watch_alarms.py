"""How often the watch raises an alarm, and whether A against B's intervals hold. Seeded.

    python -m benchmarks.watch_alarms

The application answers 90% of inputs well. The judge passes 95% of good answers and 10% of bad
ones, unless a row says otherwise. Each week has one batch, of which 30 cases are labelled.
"""

from collections.abc import Iterator

import numpy as np

from goldens.batches.watch.alarm_thresholds import Fall, fall_in_pass_rate, fall_in_samples, falls
from metrics.stats.pass_rate import corrected_difference, corrected_pass_rate, rate_difference

WEEKS, SAMPLE, GOOD = 52, 30, 0.9
FALL, INCIDENT_AFTER = 0.1, 8


def year(
    dice: np.random.Generator, cases: int, spread: float, down: np.ndarray, seen: bool = True
) -> Iterator[list[Fall]]:
    """The alarms that stand after each week, if the share of good answers is `down` by so much.

    `spread` is how much the traffic moves the true rate from week to week. If a fall is not
    `seen`, the judge passes the new bad answers as it passes good ones.
    """
    usual = dice.normal(GOOD, spread, WEEKS).clip(0, 1)
    good = usual - down
    looks_good = good if seen else usual
    # The sample is part of the batch.
    kinds = dice.multinomial(SAMPLE, np.c_[good, looks_good - good, 1 - looks_good])
    passed = dice.binomial(kinds, [0.95, 0.95, 0.1]).sum(1)
    passed += dice.binomial(cases - SAMPLE, 0.95 * looks_good + 0.1 * (1 - looks_good))
    by_judge = falls(passed, [cases] * WEEKS, fall_in_pass_rate)
    by_labels = falls(kinds[:, 0], [SAMPLE] * WEEKS, fall_in_samples)
    return ([fall for fall in both if fall] for both in zip(by_judge, by_labels, strict=True))


def false_alarms(cases: int, spread: float, years: int) -> float:
    dice = np.random.default_rng(cases)
    return sum(any(year(dice, cases, spread, np.zeros(WEEKS))) for _ in range(years)) / years


def weeks_to_see(
    cases: int,
    fall_after: int,
    seen: bool,
    years: int,
    incident: tuple[float, int] = (0, 0),
    spread: float = 0.01,
) -> list[float]:
    """From a lasting fall to a new alarm: the median and the 90th percentile.

    An earlier `incident` has a depth and a number of weeks. An alarm left over from it does not
    count.
    """
    dice, down = np.random.default_rng(cases), FALL * (np.arange(WEEKS) >= fall_after)
    down[INCIDENT_AFTER : INCIDENT_AFTER + incident[1]] = incident[0]

    def weeks() -> float:
        for week, alarms in enumerate(year(dice, cases, spread, down, seen)):
            if any(fall.seen_at >= fall_after for fall in alarms):
                return week + 1 - fall_after
        return np.inf

    return np.percentile([weeks() for _ in range(years)], [50, 90], method="higher").tolist()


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
    for cases, spread in ((50, 0), (200, 0.03), (2000, 0), (2000, 0.02), (2000, 0.03)):
        print(f"| {cases:,} | {spread:.0%} | {false_alarms(cases, spread, 3000):.1%} |", flush=True)
    print("\n| Cases a week | Weeks before | The judge sees it | Weeks to an alarm: median, 90% |")
    seen = [(cases, weeks, True) for cases in (2000, 200) for weeks in (4, 26)]
    for row in (*seen, (2000, 26, False)):
        print(f"| {' | '.join(map(str, row))} | {weeks_to_see(*row, 300)} |", flush=True)
    print("\n| Cases a week | Traffic moves the rate by | Earlier incident | Weeks to an alarm |")
    for cases, spread in ((2000, 0.01), (2000, 0.03), (200, 0.01)):
        for incident in ((0, 0), (0.7, 1), (0.3, 4), (0.1, 2)):
            weeks = weeks_to_see(cases, 26, True, 300, incident, spread)
            print(f"| {cases:,} | {spread:.0%} | {incident} | {weeks} |", flush=True)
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
