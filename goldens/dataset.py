"""The golden dataset: each case that has gold, in the form that DeepEval's loader reads."""

from collections.abc import Iterator
from typing import Any

from accounts.models import User
from adjudication.gold import Gold, blocking_disputes, excluded_cases, gold_for, open_questions
from goldsmith_core.chunks import chunks
from goldsmith_core.plurals import counted
from labeling.files.cases import GOLD_PREFIX
from labeling.files.outcome import Export
from labeling.files.tools.deepeval import PLAIN_SCENARIO
from labeling.models.cases import Case, erased_cases
from labeling.models.rubrics import Rubric
from labeling.review.case_reviews import reviews_under
from labeling.review.exports import STORED, case_row, columns_of
from labeling.review.exposure import expose
from metrics.judge.engine.text import inert

GOLD_COLUMNS = ("verdict", "band", "settled", "cause", "reason", "rubric", "example")


def export_gold(rubric: Rubric, viewer: User | None = None, *, table: bool = False) -> Export:
    """DeepEval's goldens, or with `table` the same cases with one value a column."""
    gold = exportable_gold(rubric)
    expose(viewer, rubric, gold)
    marks = {pk: {"example": True} for pk in rubric.example_cases.values_list("pk", flat=True)}
    pairs = (
        (case, provenance(rubric, gold[case.pk]) | marks.get(case.pk, {}))
        for case in _cases(list(gold))
    )
    if not table:
        return Export((), (golden(*pair) for pair in pairs), left_out(rubric))
    of_cases = columns_of(_case_row(case) for case in _cases(list(gold)))
    columns = [*of_cases, *(GOLD_PREFIX + name for name in GOLD_COLUMNS)]
    return Export(columns, (_table_row(*pair) for pair in pairs), left_out(rubric))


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


def _cases(ids: list[int]) -> Iterator[Case]:
    for chunk in chunks(ids):
        yield from Case.objects.filter(pk__in=chunk).order_by("id").iterator()


def _case_row(case: Case) -> dict[str, object]:
    return case_row(*(getattr(case, name) for name in STORED))


def _table_row(case: Case, gold: dict[str, object]) -> dict[str, object]:
    gold = gold | {"example": "yes" if gold.get("example") else "no"}
    return dict(
        inert(_case_row(case) | {GOLD_PREFIX + name: value for name, value in gold.items()})
    )
