"""Exporting cases and labels, with at least the columns that import takes."""

from collections.abc import Iterable, Iterator
from typing import Any

from accounts.models import Project, User
from labeling.answers import current_labels
from labeling.content import FIELDS
from labeling.exposure import expose
from labeling.files.cases import slice_columns
from labeling.models.cases import Case
from labeling.models.rubrics import Rubric
from labeling.sheets import sheets_under
from labeling.transfer.outcome import Export, counted

LABEL_COLUMNS = ("case", "reviewer", "label", "note", "blind", "rubric", "labelled_at")
BLIND = {True: "yes", False: "no", None: "unknown"}


def export_cases(project: Project) -> Export:
    cases = project.cases.order_by("id")
    return Export(case_columns(cases.iterator()), map(case_row, cases.iterator()))


def export_labels(rubric: Rubric, viewer: User | None = None) -> Export:
    """Each reviewer's last label on each complete case."""
    # Cases are counted rather than labels: how many a case has so far is hidden too.
    incomplete = sheets_under(rubric).filter(complete=False).count()
    withheld = f"Withheld: any labels on {counted(incomplete, 'case')} not yet complete."
    return Export(LABEL_COLUMNS, _label_rows(rubric, viewer), withheld if incomplete else "")


def case_row(case: Case) -> dict[str, Any]:
    placing = {"id": case.key, "group": case.group, "split": case.split}
    return placing | case.content | slice_columns(dict(sorted(case.slices.items())))


def case_columns(cases: Iterable[Case]) -> list[str]:
    """The columns that these cases fill: a table has to name them before its first row."""
    filled = {column for case in cases for column in case_row(case)} or {"input"}
    fields = [field for field in FIELDS if field in filled]
    first = ["id", *fields, "group", "split"]
    return [*first, *sorted(filled.difference(first))]


def _label_rows(rubric: Rubric, viewer: User | None) -> Iterator[dict[str, Any]]:
    labels = current_labels(sheets_under(rubric)).order_by("sheet__case", "reviewer__name")
    rows = labels.values(
        "sheet__case",
        "sheet__case__key",
        "reviewer__name",
        "band",
        "note",
        "blind",
        "rubric__version",
        "created_at",
    )
    shown = set()
    for label in rows.iterator():
        shown.add(label["sheet__case"])
        yield {
            "case": label["sheet__case__key"],
            "reviewer": label["reviewer__name"],
            "label": rubric.spec.bands[label["band"]].name,
            "note": label["note"],
            "blind": BLIND[label["blind"]],
            "rubric": f"{rubric.slug}@{label['rubric__version']}",
            "labelled_at": label["created_at"].isoformat(timespec="seconds"),
        }
    expose(viewer, rubric, shown)
