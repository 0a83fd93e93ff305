"""The two comparisons with the release. Each takes verdicts by golden; an error is in neither."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from goldens.runtime.chance import FALSE_ALARMS, Successes, chance_at_rate, chance_of_so_few

Plan = Mapping[str, Any]  # judge.json


class ComparisonResult(NamedTuple):
    alarm: bool
    sentence: str


class Drift(NamedTuple):
    alarm: bool
    sentence: str
    unacceptable: Successes  # how often the judge agreed with gold on them
    acceptable: Successes


def quality(plan: Plan, passed: Mapping[str, bool]) -> ComparisonResult:
    """Has the application's pass rate dropped below the baseline?"""
    asked = [question for question in plan["questions"] if question["golden"] in passed]
    if (rate := plan["stated_baseline"]) is not None:
        now, of = sum(passed[question["golden"]] for question in asked), len(asked)
        chance = chance_at_rate(now, of, rate)
    else:
        strata = _strata(plan, asked, passed)
        now, of = sum(s.now for s in strata), sum(s.now_of for s in strata)
        rate = sum(s.now_of * s.then / s.then_of for s in strata) / max(of, 1)
        chance = chance_of_so_few(strata)
    if not of:
        return ComparisonResult(
            False, "No answer with a baseline has a score, so nothing was compared."
        )
    alarm = chance <= FALSE_ALARMS
    return ComparisonResult(
        alarm,
        f"The judge passes {now:,} of {of:,} answers ({now / of:.0%}), against a baseline of "
        f"{rate:.0%}. That is {'beyond' if alarm else 'within'} chance (p = {chance:.2g}).",
    )


def could_alarm(plan: Plan, names: Iterable[str]) -> bool:
    """Whether these inputs are enough to show a drop, were every answer to fail."""
    return quality(plan, dict.fromkeys(names, False)).alarm


def chance_of_so_many(plan: Plan, passed: Mapping[str, bool]) -> float:
    """The chance of so many passes, if the goldens' answers stand for the application."""
    asked = [question for question in plan["questions"] if question["golden"] in passed]
    return chance_of_so_few(
        Successes(s.then_of - s.then, s.then_of, s.now_of - s.now, s.now_of)
        for s in _strata(plan, asked, passed)
    )


def errs_as_calibrated(plan: Plan, errors: int, asked: int) -> bool:
    """Whether the judge made errors in its calibration too, and about as many as it makes now."""
    then = plan["judge_errors"]
    scored = Successes(then["of"] - then["unscored"], then["of"], asked - errors, asked)
    return bool(then["unscored"]) and chance_of_so_few([scored]) > FALSE_ALARMS


def _strata(plan: Plan, asked: list[Any], passed: Mapping[str, bool]) -> list[Successes]:
    """An input is compared with its own recorded answers. Sealed ones have only their total."""
    strata = [Successes(q["passed"], q["of"], passed[q["golden"]], 1) for q in asked if q["of"]]
    if sealed := [passed[question["golden"]] for question in asked if question["held_out"]]:
        then = plan["held_out"]
        strata.append(Successes(then["passed"], then["of"], sum(sealed), len(sealed)))
    return strata


def drift(plan: Plan, passed: Mapping[str, bool], level: float = FALSE_ALARMS) -> Drift:
    """Does the judge agree with gold less than its repeats did at the release?

    Bad and good answers are tested apart: a judge that grows lenient gains on the one what it
    loses on the other.
    """
    sides: dict[bool, list[Successes]] = {False: [], True: []}
    for golden in plan["tune"]:
        if (verdict := passed.get(golden["golden"])) is not None:
            agrees = verdict == golden["acceptable"]
            sides[golden["acceptable"]].append(Successes(golden["agreed"], golden["of"], agrees, 1))
    alarm = min(map(chance_of_so_few, sides.values())) <= level / 2
    bad, good = (Successes(*(sum(s[n] for s in side) for n in range(4))) for side in sides.values())
    sentence = (
        f"The judge passes {_errors(bad, 'bad')}, and fails {_errors(good, 'good')}. "
        f"{'It has drifted past' if alarm else 'That is within'} what repeats explain."
    )
    return Drift(alarm, sentence, bad, good)


def _errors(side: Successes, kind: str) -> str:
    then = f" ({1 - side.then / side.then_of:.0%} at the release)" if side.then_of else ""
    return f"{side.now_of - side.now:,} of {side.now_of:,} {kind} answers{then}"
