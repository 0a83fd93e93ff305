"""What an upload would become, read from its first rows and without a look at stored data."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from accounts.refusals import Refused
from goldsmith.exchange import rulings, tasks, uploads
from goldsmith.exchange.choices import rubric_or_only
from goldsmith.exchange.imports import summary
from goldsmith.exchange.models import Upload
from labeling.files import case_columns, labels, scores
from labeling.files.cases import read_cases
from labeling.files.columns import IGNORE, KEEP
from labeling.files.rows import as_text
from labeling.files.source import Source

ROWS = 5
CELL_CHARACTERS = 160
COLUMNS = {
    "cases": case_columns.COLUMNS,
    "labels": labels.COLUMNS,
    "rulings": rulings.COLUMNS,
    "scores": scores.COLUMNS,
}


def describe(upload: Upload) -> dict[str, Any]:
    kind = upload.options["kind"]
    about = {"id": upload.pk, "name": upload.name, "kind": kind, "state": upload.state}
    if upload.state == Upload.State.DONE:
        done = upload.outcome
        return about | done | {"summary": summary(kind, done["added"], done["unchanged"])}
    if upload.state == Upload.State.QUEUED:
        return about | {"progress": tasks.follow(upload)}
    return about | _preview(upload) | upload.outcome


def _preview(upload: Upload) -> dict[str, Any]:
    rows, error = [], ""
    with uploads.opened(upload) as source:
        try:
            for row in islice(_rows(upload, source), ROWS):
                rows.append({name: _cell(value) for name, value in row.items()})
        except Refused as refusal:
            error = str(refusal).encode(errors="replace").decode()
    known = COLUMNS[upload.options["kind"]].known
    columns = [
        {"heading": heading, "read_as": name if name in (*known, IGNORE) else KEEP}
        for heading, name in source.columns.items()
    ]
    return {"columns": columns, "rows": rows, "notices": source.notices(), "error": error}


def _rows(upload: Upload, source: Source) -> Iterator[dict[str, Any]]:
    options = uploads.options_of(upload)
    if options.kind == "cases":
        return ({"id": c.key} | c.content | _slices(c.slices) for c in read_cases(source))
    if options.kind == "scores":
        return (
            _some(row, "case", "score", "repeat", "reason") for row in scores.read_scores(source)
        )
    spec = rubric_or_only(upload.project, options.rubric).spec
    if options.kind == "labels":
        return (
            _some(row, "case", "reviewer") | {"label": spec.name_of(row.band), "note": row.note}
            for row in labels.read_labels(source, spec)
        )
    return (
        _some(row, "case", "action", "cause", "reason") | {"band": spec.name_of(row.band)}
        for row in rulings.read_rulings(source, spec)
    )


def _some(row: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names}


def _slices(slices: dict[str, str]) -> dict[str, str]:
    return {"slices": ", ".join(f"{name}: {value}" for name, value in slices.items())}


def _cell(value: Any) -> str:
    text = as_text(value)
    return text if len(text) <= CELL_CHARACTERS else text[:CELL_CHARACTERS] + "…"
