"""A rubric's gold as goldens, or as the rows of a table."""

from collections.abc import Iterator

from accounts.models import User
from exchange.exporting.labels import STORED, case_row, columns_of
from exchange.files.cases import GOLD_PREFIX
from exchange.files.outcome import Export
from goldens.dataset import exportable_gold, golden, left_out, provenance
from goldsmith_core.chunks import chunks
from labeling.models.cases import Case
from labeling.models.rubrics import Rubric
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
