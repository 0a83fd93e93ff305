"""The cases of a project that a judge's counts leave out, and why."""

from collections import Counter
from typing import Literal

from labeling.models.cases import removed_cases
from metrics.calibration.scored_gold import ScoredGoldSet

Why = Literal[
    "unscored", "to_score", "aimed", "examples", "in_dispute", "waiting", "no_verdict",
    "held_out", "other",
]  # fmt: skip
WORDS: dict[Why, str] = {
    "unscored": "on which the judge gave no usable score",
    "to_score": "that the judge has not scored",
    "aimed": "that were picked by a score, which would distort the rates",
    "examples": "that are examples in a prompt, or share a question with one",
    "in_dispute": "on which people disagree",
    "waiting": "waiting for labels in a round",
    "no_verdict": "with no verdict from people",
    "held_out": "held out for a check",
    "other": "in other batches or files",
}


def left_out_of(*judges: ScoredGoldSet) -> dict[Why, int]:
    """With the cases that count for all these judges, they add up to the project's cases."""
    gold_set = judges[0].gold_set
    examples = set(gold_set.rubric.example_cases.values_list("pk", flat=True))
    examples = examples.union(*(each.left_out for each in judges))
    disputed = gold_set.sampling.undecided - gold_set.sampling.waiting

    def why(case_id: int) -> Why | None:
        if case_id in gold_set.hidden.sealed:
            return "held_out"
        if case_id in examples:
            return "examples"
        if case_id in disputed:
            return "in_dispute"
        if case_id in gold_set.hidden:
            return "waiting"
        if case_id not in gold_set.gold:
            return "no_verdict"
        if case_id in gold_set.aimed:
            return "aimed"
        if not all(case_id in each.scored or case_id in each.failed for each in judges):
            return "to_score"
        return "unscored" if any(case_id in each.failed for each in judges) else None

    project = gold_set.rubric.project
    removed = set(removed_cases(project.pk).values_list("pk", flat=True))
    cases = (gold_set.in_tune | gold_set.hidden.sealed | examples) - removed
    counts = Counter(map(why, cases))
    counts["other"] = project.cases.count() - len(removed) - len(cases)
    return {name: counts[name] for name in WORDS}


def left_out_in_words(left_out: dict[Why, int]) -> str:
    parts = [f"{count:,} {WORDS[name]}" for name, count in left_out.items() if count]
    return f"Not counted: {'; '.join(parts)}." if parts else ""


def not_counted(*judges: ScoredGoldSet) -> str:
    return left_out_in_words(left_out_of(*judges))
