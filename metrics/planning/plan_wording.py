"""A plan in plain sentences."""

from goldsmith_core.plurals import counted
from metrics.calibration.limits import in_words
from metrics.planning.bad_share import BadShare
from metrics.planning.plan_types import LabelPlan
from metrics.stats import phrases
from metrics.stats.proof.budget import Need, labels_a_case, reach_in_words


def plan_in_words(plan: LabelPlan, share: BadShare, held_out: float) -> list[str]:
    """Paragraphs on the assumptions, the budget, the labels needed, and any missing cases."""
    pace = f"a label takes {counted(round(plan['seconds_a_label']), 'second')}"
    pace = f"At your team's pace {pace}." if plan["pace_measured"] else f"It assumes that {pace}."
    paragraphs = [[str(share), pace], _budget(plan), _proof(plan), [_cases_lacking(plan, held_out)]]
    return [text for parts in paragraphs if (text := " ".join(filter(None, parts)))]


def opened_in_words(numbers: list[int]) -> str:
    return f"Opened round{'s' * (len(numbers) > 1)} {' and '.join(map(str, numbers))}."


def _budget(plan: LabelPlan) -> list[str]:
    labels, reach, rounds = plan["labels"], plan["reach"], plan["rounds"]
    if labels is None or reach is None:
        return []
    budget = f"A budget of {counted(labels, 'label')} ({_time(labels, plan)})"
    if not rounds:
        return [f"{budget} covers no new case."]
    parts = " and ".join(counted(each["cases"], f"{each['split']} case") for each in rounds)
    spent = sum(each["labels"] for each in rounds)
    unspent = f"The cases run out after about {counted(spent, 'label')}." * (spent < 0.9 * labels)
    flawless = f"A flawless judge's chance of being verified is {phrases.odds(reach.chance)}."
    own = plan["chance"]
    return [
        f"{budget} covers {parts}, second labels included.",
        unspent,
        f"A check would then have {counted(reach.cases, 'independent held-out case')}.",
        reach_in_words(reach),
        flawless,
        ""
        if own is None
        else f"Going by tune, the chance for {plan['judge']} is {phrases.odds(own)}.",
    ]


def _proof(plan: LabelPlan) -> list[str]:
    limits, need, judge = in_words(plan["limits"]), plan["need"], plan["judge"]
    floor = (
        f"For an 80% chance of being verified for limits of {limits}, even a flawless judge needs "
        f"{_needed(plan['floor'], plan)}."
    )
    if need is None:
        whose = judge or "a judge"
        return [floor, f"To say what {whose} needs, tune must have good and bad cases with scores."]
    if need.low is None:
        return [
            floor,
            f"Going by tune, no number of labels would verify {judge}: improve it, or ease the "
            "limits.",
        ]
    open_ended = "Tune does not yet rule out that it is over a limit." * (need.high is None)
    return [floor, f"Going by tune, {judge} needs {_needed(need, plan)}.", open_ended]


def _needed(need: Need, plan: LabelPlan) -> str:
    more = " more" * bool(plan["held_out_labelled"])
    if need.low is None:
        return "more labels than a team can give"
    if need.high == 0:
        return "no more labels"
    low = f"{phrases.roughly(need.low):,}"
    if need.likely is None:
        return f"{low}{more} labels at best, and more likely no number is enough"
    likely = phrases.roughly(need.likely)
    if need.high is None:
        span = f"at least {low}, and " * bool(need.low) + "perhaps no number is enough"
    else:
        span = f"9 times in 10 it is {low} to {phrases.roughly(need.high):,}"
    return f"about {likely:,}{more} labels ({_time(likely, plan)}; {span})"


def _cases_lacking(plan: LabelPlan, held_out: float) -> str:
    likely = (plan["need"] and plan["need"].likely) or plan["floor"].likely or 0
    cases = int(likely / labels_a_case(plan["bad_share"], plan["overlap"]))
    if (left := plan["held_out_unlabelled"]) >= cases:
        return ""
    return (
        f"A proof would take about {phrases.roughly(cases):,} unlabelled held-out cases with "
        f"different inputs, and the project has {left:,}. Import more cases: "
        f"{phrases.limit(held_out)} of them are held out, unless the file has a split column."
    )


def _time(labels: int, plan: LabelPlan) -> str:
    minutes = labels * plan["seconds_a_label"] / 60
    if minutes < 90:
        return counted(max(round(minutes), bool(labels)), "minute")
    return f"{round(minutes / 60, 1 if minutes < 600 else 0):,g} hours"
