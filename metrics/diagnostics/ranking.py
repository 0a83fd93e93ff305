"""Several judges of one rubric in order, and whether the labels can tell them apart."""

from collections.abc import Mapping
from dataclasses import replace

from metrics.diagnostics.comparison import against_gold
from metrics.report.result import JudgeResult
from metrics.stats.comparison import better_of


def ranked(results: list[JudgeResult]) -> list[JudgeResult]:
    """The best first. A judge cannot lead by scoring fewer of the answers."""

    def place(result: JudgeResult) -> tuple[bool, float]:
        unscored = len(result.scored_gold.unaimed_cases) - result.counts.bad - result.counts.good
        return result.state == "unusable", result.cost + unscored * result.limits.false_pass_cost

    return sorted(results, key=place)


def first_against_others(results: Mapping[str, JudgeResult]) -> tuple[str | None, list[str]]:
    """The first's name if it is better than all the others, and a sentence on each of them.

    The rule is that of `judge compare`, made stricter for the number of judges.
    """
    first, *others = results
    found = {other: _better(results[first], results[other], len(results)) for other in others}
    sentences = {
        "new": "{0} is better than {1} by more than chance explains.",
        "old": "On the answers that both were run on, {1} is better than {0}.",
        None: "These labels cannot tell {0} and {1} apart.",
    }
    said = [sentences[better].format(first, other) for other, better in found.items()]
    return first if set(found.values()) == {"new"} else None, said


def _better(one: JudgeResult, other: JudgeResult, among: int) -> str | None:
    gold_set = one.scored_gold.gold_set
    reported = replace(
        gold_set, gold={case_id: gold_set.gold[case_id] for case_id in gold_set.tune}
    )
    pair = {"new": replace(one.scored_gold, gold_set=reported), "old": other.scored_gold}
    judged = against_gold(pair, {"new": one.threshold, "old": other.threshold}, given=False)
    return better_of(judged["new"], judged["old"], one.limits.false_pass_cost, among)
