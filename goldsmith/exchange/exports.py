"""Every kind of export, behind the one call that commands, pages and the API make."""

from typing import IO, NamedTuple

from accounts import audit
from accounts.models import Project, User
from goldens.dataset import export_gold
from goldsmith.exchange.choices import rubric_or_only
from labeling.files.formats import format_of, is_table
from labeling.files.writer import write_rows
from labeling.transfer.exports import export_cases, export_labels
from labeling.transfer.outcome import Export

KINDS = ("cases", "labels", "gold")


class Exported(NamedTuple):
    rows: int
    withheld: str


def write_export(
    project: Project,
    kind: str,
    file: IO[bytes],
    name: str,
    viewer: User | None = None,
    *,
    rubric: str = "",
    judge: str = "",
) -> Exported:
    """Write it in the format that `name` gives. The viewer is exposed to the answers in it."""
    export = _export(project, kind, viewer, rubric, judge, table=is_table(name))
    rows = write_rows(file, name, export.columns, export.rows)
    audit.record(project, viewer, f"exported {kind}", f"as {format_of(name)}")
    return Exported(rows, export.withheld)


def _export(
    project: Project, kind: str, viewer: User | None, rubric: str, judge: str, *, table: bool
) -> Export:
    if kind == "cases":
        return export_cases(project)
    found = rubric_or_only(project, rubric)
    if kind == "labels":
        return export_labels(found, viewer)
    return export_gold(found, viewer, table=table)
