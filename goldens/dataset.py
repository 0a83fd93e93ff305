"""The golden dataset: each case that has gold, in the form that DeepEval's loader reads."""

from typing import Any

from adjudication.gold import Gold, blocking_disputes, excluded_cases, gold_for, open_questions
from goldsmith_core.plurals import counted
from labeling.cases.content import PLAIN_SCENARIO
from labeling.models.cases import Case, erased_cases
from labeling.models.rubrics import Rubric
from labeling.review.case_reviews import reviews_under
from metrics.judge.engine.text import inert


def exportable_gold(rubric: Rubric) -> dict[int, Gold]:
    """Leaves out erased cases, which still have a verdict but no content."""
    gone = set(erased_cases(rubric.project_id).values_list("pk", flat=True))
    gold = gold_for(rubric, with_examples=True)
    return {case_id: each for case_id, each in gold.items() if case_id not in gone}


def golden(case: Case, gold: dict[str, Any]) -> dict[str, Any]:
    # The id, group and split are also top-level keys, where `import cases` looks for them.
    fields = {"name": case.key, "id": case.key} | _placing(case) | case.content
    if "turns" in case.content:
        fields["scenario"] = case.slices.get("scenario", PLAIN_SCENARIO)
    if "gold" in case.slices:  # the metadata already has a key "gold"
        fields["custom_column_key_values"] = {"gold": case.slices["gold"]}
    metadata = dict(sorted(case.slices.items())) | {"gold": gold | _placing(case)}
    return dict(inert(fields | {"additional_metadata": metadata}))


def provenance(rubric: Rubric, gold: Gold) -> dict[str, object]:
    return {
        "verdict": "acceptable" if gold.acceptable else "unacceptable",
        "band": None if gold.band is None else rubric.spec.bands[gold.band].name,
        "settled": gold.settled,
        "cause": gold.cause or None,
        "reason": gold.reason or None,
        "rubric": str(rubric),
    }


def left_out(rubric: Rubric) -> str:
    counts = {
        "waiting for labels": reviews_under(rubric)
        .filter(complete=False, current_ruling=0)
        .count(),
        "in a blocking dispute": blocking_disputes(rubric).count(),
        "behind a product question": open_questions(rubric).count(),
        "excluded": len(excluded_cases(rubric)),
        "erased": reviews_under(rubric).filter(case__in=erased_cases(rubric.project_id)).count(),
    }
    parts = [f"{counted(count, 'case')} {why}" for why, count in counts.items() if count]
    return f"Left out: {', '.join(parts)}." if parts else ""


def _placing(case: Case) -> dict[str, str]:
    return {"group": case.group, "split": case.split}
