"""Several judges of one rubric in order, and whether the labels can tell them apart."""

from collections.abc import Mapping
from dataclasses import replace

from goldsmith_core.plurals import counted
from labeling.models.cases import Case
from metrics.diagnostics.comparison import against_gold
from metrics.report.result import JudgeResult
from metrics.stats.comparison import better_of

SHARED_SHOWN = 10


def ranked(results: list[JudgeResult]) -> list[JudgeResult]:
    """The best first. A judge cannot lead by scoring fewer of the answers."""

    def place(result: JudgeResult) -> tuple[bool, float]:
        unscored = len(result.scored_gold.unaimed_cases) - result.counts.bad - result.counts.good
        return result.state == "unusable", result.cost + unscored * result.limits.false_pass_cost

    return sorted(results, key=place)


def ranking_in_words(results: Mapping[str, JudgeResult]) -> list[str]:
    """`results` is in order. The first is compared with each other, as `judge compare` does."""
    if len(results) < 2:
        return []
    first, *others = results
    cost = results[first].limits.false_pass_cost
    said = [
        f"From the best to the worst on these answers: {', '.join(results)}. "
        f"A false pass or a missing score counts as {cost:g} false fails."
    ]
    for other in others:
        match _better(results[first], results[other]):
            case "new":
                said.append(f"{first} is better than {other} by more than chance explains.")
            case "old":
                said.append(
                    f"On the answers that both were run on, {other} is better than {first}."
                )
            case None:
                said.append(f"These labels cannot tell {first} and {other} apart.")
    return [*said, _shared_errors(list(results.values()))]


def _better(one: JudgeResult, other: JudgeResult) -> str | None:
    gold_set = one.scored_gold.gold_set
    reported = replace(
        gold_set, gold={case_id: gold_set.gold[case_id] for case_id in gold_set.tune}
    )
    pair = {"new": replace(one.scored_gold, gold_set=reported), "old": other.scored_gold}
    judged = against_gold(pair, {"new": one.threshold, "old": other.threshold}, given=False)
    return better_of(judged["new"], judged["old"], one.limits.false_pass_cost)


def _shared_errors(results: list[JudgeResult]) -> str:
    shared = sorted(set.intersection(*(set(result.errors) for result in results)))
    who = "both" if len(results) == 2 else f"all {len(results)}"
    if not shared:
        return f"On no answer are {who} wrong."
    shown = Case.objects.filter(pk__in=shared[:SHARED_SHOWN]).order_by("pk")
    keys = ", ".join(shown.values_list("key", flat=True))
    more = f" and {len(shared) - SHARED_SHOWN:,} more" if shared[SHARED_SHOWN:] else ""
    return f"On {counted(len(shared), 'answer')} {who} are wrong: {keys}{more}."
