"""Testing for a drop in quality and for judge drift. Both ignore unscored answers."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from goldens.runtime.chance import FALSE_ALARMS, Successes, chance_at_rate, chance_of_so_few

Plan = Mapping[str, Any]  # judge.json
Verdicts = Mapping[str, Sequence[bool]]  # by golden, one for each answer that has a score

# A run gets one answer per input, then 2 in all if p <= 0.4, then 6 if p <= 0.15.
# It fails if the last p-value is at most its judge's share of DROPPED.
MORE_ANSWERS = {2: 0.4, 6: 0.15}
MOST_ANSWERS = max(MORE_ANSWERS)
# The chances of a false alarm in a whole run, which add up to 1%. Its judges share each equally.
DROPPED, DRIFTED, REGRESSED = 0.005, 0.004, 0.001
CERTAIN = 1e-6  # at this p-value after two answers, the run stops asking
# The inputs that fell must also outweigh those that rose, by this many standard errors. Repeats of
# an application that always gives the same answer would otherwise overstate one changed input.
ACROSS_INPUTS = 2
RARE_ERRORS = 0.02


class QualityResult(NamedTuple):
    chance: float
    alarm: bool
    sentence: str
    passed: str = "none scored"  # the last two are for the table
    baseline: str = "none"


class Drift(NamedTuple):
    alarm: bool
    sentence: str


def share_of(level: float, plan: Plan) -> float:
    """Bonferroni's correction, which holds however the criteria are correlated."""
    return level / int(plan.get("criteria", 1))


def regression_tries(count: int) -> int:
    """How many answers in a row must fail, in a run with `count` regression goldens.

    An application that passes each at least one time in three stays within REGRESSED.
    """
    return math.ceil(math.log(REGRESSED / max(count, 1), 2 / 3))


def compare(plan: Plan, ask: Callable[[int], Verdicts]) -> QualityResult:
    """`ask(n)` gives the verdicts on n answers to each input, including earlier answers."""
    found = quality(plan, ask(1))
    # A fixed baseline was not measured on these inputs, so asking them again would prove no more.
    for answers, looks_low in MORE_ANSWERS.items() if plan["stated_baseline"] is None else ():
        if found.chance > looks_low:
            break
        found = quality(plan, ask(answers))
        if found.alarm and found.chance <= CERTAIN:
            break
    return found


def quality(plan: Plan, passed: Verdicts) -> QualityResult:
    """Has the application's pass rate dropped below the baseline?"""
    asked = [question for question in plan["questions"] if passed.get(question["golden"])]
    if (rate := plan["stated_baseline"]) is not None:
        now, of = sum(passed[question["golden"]][0] for question in asked), len(asked)
        chance, is_broad = chance_at_rate(now, of, rate), True
    else:
        strata = _strata(plan, asked, passed)
        now, of = sum(s.now for s in strata), sum(s.now_of for s in strata)
        rate = sum(s.now_of * s.then / s.then_of for s in strata) / max(of, 1)
        chance, is_broad = chance_of_so_few(strata), _fell_across_inputs(plan, asked, passed)
    if not of:
        nothing = "No answer with a baseline has a score, so nothing was compared."
        return QualityResult(1.0, False, nothing)
    is_low = chance <= share_of(DROPPED, plan)
    alarm = is_low and is_broad
    verdict = f"That is {'beyond' if alarm else 'within'} chance (p = {chance:.2g})."
    if is_low and not is_broad:
        verdict = (
            "Too few inputs got worse, compared with those that got better, to call that a drop."
        )
    return QualityResult(
        chance,
        alarm,
        f"The judge passes {now:,} of {of:,} answers ({now / of:.0%}), against a baseline of "
        f"{rate:.0%}. {verdict}",
        f"{now:,} of {of:,} ({now / of:.0%})",
        f"{rate:.0%}",
    )


def could_alarm(plan: Plan, names: Iterable[str]) -> bool:
    """Whether these inputs are enough to show a drop, were every answer to fail."""
    asked = list(names)
    return compare(plan, lambda count: dict.fromkeys(asked, [False] * count)).alarm


def chance_of_so_many(plan: Plan, passed: Verdicts) -> float:
    """The chance of this many passes, if the application is no better than the goldens."""
    first = {name: verdicts[:1] for name, verdicts in passed.items()}
    asked = [question for question in plan["questions"] if first.get(question["golden"])]
    return chance_of_so_few(
        Successes(s.then_of - s.then, s.then_of, s.now_of - s.now, s.now_of)
        for s in _strata(plan, asked, first)
    )


def errs_as_calibrated(plan: Plan, errors: int, asked: int) -> bool:
    """Whether the judge makes about as many errors as it made in its calibration.

    A calibration with no errors does not prove that there are none, so a rare one is allowed for.
    """
    then = plan["judge_errors"]
    scored = Successes(then["of"] - then["unscored"], then["of"], asked - errors, asked)
    is_rare = errors <= max(1, RARE_ERRORS * asked) and errors < asked
    is_by_chance = chance_of_so_few([scored]) > share_of(FALSE_ALARMS, plan)
    return (is_rare or bool(then["unscored"])) and is_by_chance


def _strata(plan: Plan, asked: list[Any], passed: Verdicts) -> list[Successes]:
    """One stratum per input. Held-out inputs share one, because only their total is known."""
    strata = [
        Successes(q["passed"], q["of"], sum(passed[q["golden"]]), len(passed[q["golden"]]))
        for q in asked
        if q["of"]
    ]
    if sealed := [verdict for q in asked if q["held_out"] for verdict in passed[q["golden"]]]:
        then = plan["held_out"]
        strata.append(Successes(then["passed"], then["of"], sum(sealed), len(sealed)))
    return strata


def _fell_across_inputs(plan: Plan, asked: list[Any], passed: Verdicts) -> bool:
    now = {q["golden"]: sum(passed[q["golden"]]) / len(passed[q["golden"]]) for q in asked}
    falls = [q["passed"] / q["of"] - now[q["golden"]] for q in asked if q["of"]]
    fall, variance = sum(falls), sum(each**2 for each in falls)
    if sealed := [now[q["golden"]] for q in asked if q["held_out"]]:
        then, size = plan["held_out"], len(sealed)
        pooled = (then["passed"] + sum(sealed)) / (then["of"] + size)
        fall += size * then["passed"] / then["of"] - sum(sealed)
        variance += size * pooled * (1 - pooled) * (1 + size / then["of"])
    return bool(fall >= ACROSS_INPUTS * math.sqrt(variance))


def drift(plan: Plan, passed: Mapping[str, bool | None], level: float = DRIFTED) -> Drift:
    """Does the judge agree with gold less than its repeats did at the release?

    Bad and good answers are tested apart: a judge that grows lenient gets more good answers right
    and more bad ones wrong, which could cancel out.
    """
    sides: dict[bool, list[Successes]] = {False: [], True: []}
    for golden in plan["tune"]:
        if (verdict := passed.get(golden["golden"])) is not None:
            agrees = verdict == golden["acceptable"]
            sides[golden["acceptable"]].append(Successes(golden["agreed"], golden["of"], agrees, 1))
    alarm = min(map(chance_of_so_few, sides.values())) <= share_of(level, plan) / 2
    bad, good = (Successes(*(sum(s[n] for s in side) for n in range(4))) for side in sides.values())
    sentence = (
        f"The judge passes {_errors(bad, 'bad')}, and fails {_errors(good, 'good')}. "
        f"{'It has drifted past' if alarm else 'That is within'} what repeats explain."
    )
    return Drift(alarm, sentence)


def _errors(side: Successes, kind: str) -> str:
    then = f" ({1 - side.then / side.then_of:.0%} at the release)" if side.then_of else ""
    return f"{side.now_of - side.now:,} of {side.now_of:,} {kind} answers{then}"
