"""Exporting cases and labels, with at least the columns that import takes."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import starmap
from typing import Any

from accounts.models import Project, User
from exchange.files.cases import slice_columns
from exchange.files.outcome import Export
from goldsmith_core.plurals import counted
from labeling.cases.content import FIELDS, Content
from labeling.models.cases import erased_cases
from labeling.models.rubrics import Rubric
from labeling.review.answers import blind_answers, current_labels
from labeling.review.case_reviews import reviews_under
from labeling.review.exposure import expose

STORED = ("key", "group", "split", "content", "slices")  # what `case_row` takes
LABEL_COLUMNS = (
    "case",
    "reviewer",
    "label",
    "note",
    "blind",
    "current",
    "rubric",
    "example",
    "single",
    "by_sheet",
)
BLIND = {True: "yes", False: "no", None: "unknown"}


def export_cases(project: Project, *, table: bool = True) -> Export:
    # A table is read twice, and a case that came in between could lose a column.
    last = project.cases.order_by("id").values_list("pk", flat=True).last() or 0
    cases = project.cases.filter(pk__lte=last, erased_at=None, removed_at=None)
    rows = cases.order_by("id").values_list(*STORED)
    columns = columns_of(starmap(case_row, rows.iterator())) if table else []
    gone = erased_cases(project.pk).count()
    withheld = f"Left out: {counted(gone, 'erased case')}." if gone else ""
    return Export(columns, starmap(case_row, rows.iterator()), withheld)


def export_labels(rubric: Rubric, viewer: User | None = None) -> Export:
    """Each reviewer's last label on each complete case. Boundary examples are marked."""
    # This counts cases, not labels, because the number of labels on a case is hidden too.
    incomplete = reviews_under(rubric, with_examples=True).filter(complete=False).count()
    withheld = f"Withheld: any labels on {counted(incomplete, 'case')} not yet complete."
    return Export(LABEL_COLUMNS, _label_rows(rubric, viewer), withheld if incomplete else "")


def case_row(
    key: str, group: str, split: str, content: Content, slices: dict[str, str]
) -> dict[str, Any]:
    placing = {"id": key, "group": group, "split": split}
    return placing | content | slice_columns(slices)


def columns_of(rows: Iterable[Mapping[str, object]]) -> list[str]:
    """The columns that these cases fill: a table has to name them before its first row."""
    filled = {column for row in rows for column in row} or {"input"}
    first = ["id", *(field for field in FIELDS if field in filled), "group", "split"]
    return [*first, *sorted(filled.difference(first))]


def _label_rows(rubric: Rubric, viewer: User | None) -> Iterator[dict[str, Any]]:
    labels = current_labels(reviews_under(rubric, with_examples=True))
    examples = set(rubric.example_cases.values_list("pk", flat=True))
    bands = [band.name for band in rubric.spec.bands]
    versions = {version.pk: str(version) for version in rubric.project.rubrics.all()}
    earlier = _blind_bands(rubric) if labels.filter(blind=False).exists() else {}
    singles = reviews_under(rubric, with_examples=True).filter(single=True)
    single = set(singles.values_list("case", flat=True))
    rows = labels.order_by("review__case", "reviewer__name").values_list(
        "review__case",
        "review__case__key",
        "reviewer__name",
        "band",
        "note",
        "blind",
        "rubric",
        "blind_sheet",
    )
    shown = set()
    for case_id, key, reviewer, band, note, blind, version, sheet in rows.iterator():
        shown.add(case_id)
        row = {
            "case": key,
            "reviewer": reviewer,
            "label": bands[band],
            "note": note,
            "blind": BLIND[blind],
            "current": "yes",
            "rubric": versions[version],
            "example": "yes" if case_id in examples else "no",
            "single": "yes" if case_id in single else "no",
            "by_sheet": "yes" if sheet else "no",
        }
        # Agreement is measured on the blind label, and gold is made from its amendment.
        if blind is False and (first := earlier.get((case_id, reviewer))):
            yield row | {"label": bands[first[0]], "note": "", "blind": first[1], "current": "no"}
        yield row
    expose(viewer, rubric, shown)


def _blind_bands(rubric: Rubric) -> dict[tuple[int, str], tuple[int, str]]:
    return {
        (answer.case_id, answer.reviewer): (answer.band, BLIND[None if answer.imported else True])
        for answer in blind_answers(rubric, with_examples=True)
    }
