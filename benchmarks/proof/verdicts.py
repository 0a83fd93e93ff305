"""How often a judge is verified at a threshold where a true error rate is over its limit."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.proof.known_judges import GROUPINGS, KnownJudge, SmoothScores, TwoScores, scored_by
from benchmarks.simulated import World
from metrics.stats.confusion import error_rates
from metrics.stats.proof.choosing import Choice, at_fixed_threshold, choose_on_held_out
from metrics.stats.thresholds import Judged, Limits

LIMITS, MOST_OFTEN, TRIES = Limits(), 0.05, 10
CASES, BAD_SHARE = 1000, 0.3
TRIALS, GROUPED_TRIALS = 2000, 300
JUST_OVER = 1e-6
JUDGES: dict[str, KnownJudge] = {
    "false passes at the limit": TwoScores(0.1 + JUST_OVER, 0.02),
    "both rates at their limits": SmoothScores(0.1 + JUST_OVER, 0.3 + JUST_OVER),
}

# Gives so many cases, each time scored by another judge of the same quality.
Sampler = Callable[[int], Judged]
Claims = Iterator[tuple[Choice, Limits]]


def ten_judges(sample: Sampler) -> Claims:
    for number in range(1, TRIES + 1):
        yield choose_on_held_out(sample(CASES), LIMITS, number, 0.5), LIMITS


def adding_cases(sample: Sampler) -> Claims:
    everything = sample(2 * CASES)
    for number in range(1, TRIES + 1):
        so_far = everything.where(np.arange(2 * CASES * number // TRIES))
        yield choose_on_held_out(so_far, LIMITS, number, 0.5), LIMITS


def ten_judges_and_raised_limits(sample: Sampler) -> Claims:
    return ((choice, _just_covered_by(choice)) for choice, _ in ten_judges(sample))


def limits_set_by_the_counts(sample: Sampler) -> Claims:
    """After each check the lead works out from its counts the tightest limits that the next one
    can meet. They fix the threshold and leave it to the check by turns."""
    cases = sample(CASES)
    choice = choose_on_held_out(cases, LIMITS, 1, 0.5)
    yield choice, _just_covered_by(choice)
    for number in range(2, 6):
        limits = _just_covered_by(_fixed(cases, choice.threshold, number, LIMITS, LIMITS))
        if number % 2:
            choice = choose_on_held_out(cases, limits, number, 0.5)
            yield choice, _just_covered_by(choice)
        else:
            yield from _limits_moved(cases, choice.threshold, number, limits)


def ten_fixed_thresholds(limits: Limits) -> Callable[[Sampler], Claims]:
    def lead(sample: Sampler) -> Claims:
        for number in range(1, TRIES + 1):
            yield from _limits_moved(sample(CASES), 0.5, number, limits)

    return lead


def _limits_moved(cases: Judged, threshold: float, number: int, own: Limits) -> Claims:
    """The limits that the check was made for, and then the tightest others that it covers."""
    yield _fixed(cases, threshold, number, own, own), own
    other = _fixed(cases, threshold, number, own, Limits(1, 1, 1))
    yield other, _just_covered_by(other)


def _fixed(cases: Judged, threshold: float, number: int, own: Limits, limits: Limits) -> Choice:
    return at_fixed_threshold(threshold, error_rates(cases, threshold), number, own, limits)


def _just_covered_by(choice: Choice) -> Limits:
    return Limits(1, choice.false_pass_bound + 1e-9, choice.false_fail_bound + 1e-9)


LEADS = {
    "Ten judges in turn": ten_judges,
    "Ten checks, adding cases": adding_cases,
    "Ten judges, raising the limits to each one's bounds": ten_judges_and_raised_limits,
    "Five checks, with limits set by the last one's counts": limits_set_by_the_counts,
    "Ten judges at a fixed threshold, moving both limits": ten_fixed_thresholds(LIMITS),
    "The same, from a loose false-pass limit": ten_fixed_thresholds(Limits(max_false_pass=0.5)),
    "The same, from limits that no judge meets": ten_fixed_thresholds(Limits(1, 0.001, 0.001)),
}


def wrongly_verified(
    lead: Callable[[Sampler], Claims],
    judge: KnownJudge,
    size: int,
    correlation: float,
    opposed: bool,
) -> float:
    world = World(np.random.default_rng(size), size, correlation)

    def is_wrong(choice: Choice, limits: Limits) -> bool:
        false_pass, false_fail = judge.true_rates(choice.threshold)
        over = false_pass > limits.max_false_pass or false_fail > limits.max_false_fail
        return over and choice.covers(limits)

    def ever() -> bool:
        good = ~world.events(2 * CASES, BAD_SHARE)
        claims = lead(lambda cases: scored_by(judge, world, good[:cases], opposed))
        return any(is_wrong(*claim) for claim in claims)

    return float(np.mean([ever() for _ in range(TRIALS if size == 1 else GROUPED_TRIALS)]))


def meets_its_goal() -> bool:
    print("| The lead tries |", " | ".join(JUDGES), "|\n|---|---|---|")
    most = 0.0
    for name, lead in LEADS.items():
        found = [[wrongly_verified(lead, j, *each) for each in GROUPINGS] for j in JUDGES.values()]
        cells = (" / ".join(f"{100 * share:.1f}" for share in shares) for shares in found)
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
        most = max(most, float(np.max(found)))
    print()
    return most <= MOST_OFTEN
