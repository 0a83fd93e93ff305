"""Every kind of export, behind the one call that commands, pages and the API make."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import IO, NamedTuple

from accounts import audit
from accounts.models import Project, User
from exchange.choices import judge_or_only, versions_with_labels
from exchange.exporting.gold import export_gold
from exchange.exporting.labels import export_cases, export_labels
from exchange.exporting.scores import score_export
from exchange.files.outcome import Export
from exchange.importing.rulings import export_rulings
from exchange.tables.formats import format_of, is_table
from exchange.tables.writer import write_rows
from goldsmith_core.plurals import counted
from labeling.models.cases import erased_cases
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import rubric_or_only

KINDS = ("cases", "labels", "rulings", "gold", "scores")

Rows = Iterable[Mapping[str, object]]


class Exported(NamedTuple):
    rows: int
    withheld: str
    about: str  # the version of the rubric or judge that the rows belong to, if any


def write_export(
    project: Project,
    kind: str,
    file: IO[bytes],
    name: str,
    viewer: User | None = None,
    *,
    rubric: str = "",
    judge: str = "",
    track: Callable[[Rows], Rows] = iter,
) -> Exported:
    """Write the export in the format of `name`, and record that the viewer has seen its labels."""
    export, about = _export(project, kind, viewer, rubric, judge, table=is_table(name))
    rows = write_rows(file, name, export.columns, track(export.rows))
    audit.record(project, viewer, f"exported {kind}", f"as {format_of(name)}")
    return Exported(rows, export.withheld, about)


def _export(
    project: Project, kind: str, viewer: User | None, rubric: str, judge: str, *, table: bool
) -> tuple[Export, str]:
    if kind == "cases":
        return export_cases(project, table=table), ""
    if kind == "scores":
        scorer = judge_or_only(project, judge, rubric)
        return _unerased(project, score_export(scorer, viewer)), str(scorer)
    found = rubric_or_only(project, rubric)
    if kind == "gold":
        export = export_gold(found, viewer, table=table)
    else:
        export = _unerased(
            project, (export_labels if kind == "labels" else export_rulings)(found, viewer)
        )
    withheld = f"{export.withheld} {_other_versions(found)}".strip()
    return replace(export, withheld=withheld), str(found)


def _other_versions(rubric: Rubric) -> str:
    others = [
        str(other)
        for other in versions_with_labels(rubric.project)
        if other.slug == rubric.slug and other.labels_version_id != rubric.labels_version_id
    ]
    if not others:
        return ""
    return (
        f"This file is for {rubric}. There are also labels under {' and '.join(others)}: to export "
        "those, name that version as the rubric."
    )


def _unerased(project: Project, export: Export) -> Export:
    """Drop rows about erased cases: the export of cases omits them, so an import would fail."""
    gone = set(erased_cases(project.pk).values_list("key", flat=True))
    if not gone:
        return export
    withheld = f"{export.withheld} Left out: {counted(len(gone), 'erased case')}.".strip()
    return Export(export.columns, (row for row in export.rows if row["case"] not in gone), withheld)
