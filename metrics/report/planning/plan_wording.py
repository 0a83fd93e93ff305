"""A plan in plain sentences. `LabelsNeeded` has its headline."""

from goldsmith_core.plurals import counted
from metrics.calibration.limits import in_words
from metrics.report.planning.labels_needed import LabelsNeeded
from metrics.report.planning.plan_types import LabelPlan
from metrics.stats import phrases
from metrics.stats.proof.budget import reach_in_words


def opened_in_words(numbers: list[int]) -> str:
    return f"Opened round{'s' * (len(numbers) > 1)} {' and '.join(map(str, numbers))}."


def budget_in_words(plan: LabelPlan, needed: LabelsNeeded) -> str:
    labels, reach, rounds = plan["labels"], plan["reach"], plan["rounds"]
    if labels is None or reach is None:
        return ""
    if not rounds:
        return "Your budget covers no new answer: it is too small, or none is left unlabelled."
    cases, spent = (sum(each[name] for each in rounds) for name in ("cases", "labels"))
    buys = f"In {needed.time_for(spent)} you can label {counted(cases, 'answer')}"
    buys += ", which is all that are left." if spent < 0.9 * labels else "."
    if not reach.bad_cases:
        return buys
    bound = phrases.at_most(reach.false_pass_bound)
    return f"{buys} At best that shows that a judge passes at most {bound} of 100 bad answers."


def details_of(plan: LabelPlan, needed: LabelsNeeded) -> list[str]:
    """Paragraphs on the assumptions, the budget, and any cases that the project lacks."""
    pace = f"a label takes {counted(round(plan['seconds_a_label']), 'second')}"
    pace = f"At your team's pace {pace}." if plan["pace_measured"] else f"It assumes that {pace}."
    goal = (
        f"The number gives an 80% chance of being verified for limits of {in_words(needed.limits)}."
    )
    paragraphs = [
        [goal, _range(needed), str(needed.share), pace],
        _budget(plan),
        _lack(plan, needed),
    ]
    return [text for parts in paragraphs if (text := " ".join(filter(None, parts)))]


def _range(needed: LabelsNeeded) -> str:
    need = needed.need
    if not needed.labels:
        return ""
    if needed.is_the_floor or need is None or need.low is None:
        return "It is what a judge with no errors would need: too little is known of a real one."
    if need.high is None:
        return "It could be far more, since the labels so far allow that the judge is over a limit."
    return f"9 times in 10 it is {phrases.roughly(need.low):,} to {phrases.roughly(need.high):,}."


def _budget(plan: LabelPlan) -> list[str]:
    reach, rounds, chance = plan["reach"], plan["rounds"], plan["chance"]
    if reach is None or not rounds:
        return []
    parts = " and ".join(counted(each["cases"], f"{each['split']} case") for each in rounds)
    whose = "A flawless judge's" if chance is None else "This judge's"
    odds = phrases.odds(reach.chance if chance is None else chance)
    return [
        f"The budget covers {parts}, second labels included.",
        f"A check would then have {counted(reach.cases, 'independent held-out case')}.",
        reach_in_words(reach),
        f"{whose} chance of being verified would be {odds}.",
    ]


def _lack(plan: LabelPlan, needed: LabelsNeeded) -> list[str]:
    if (left := plan["held_out_unlabelled"]) >= (needed.cases or 0):
        return []
    held_out = phrases.limit(needed.gold_set.rubric.project.held_out)
    return [
        f"The project has {counted(left, 'unlabelled held-out case')}, which is too few for that.",
        f"Import more cases: {held_out} of them are held out, unless the file has a split column.",
    ]
