"""An upload's preview, progress or outcome. A preview shows no stored label or score."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NotRequired, cast

from typing_extensions import TypedDict

from exchange import uploads
from exchange.assess.combined import loading as combined
from exchange.assess.combined.table import CombinedTable, read_combined
from exchange.assess.rubric import own_rubrics
from exchange.assess.versions.changes import Changes
from exchange.files import case_columns, labels, rulings, scores
from exchange.files.cases import read_cases
from exchange.files.labels import person_named, read_labels
from exchange.importing.cases import inform
from exchange.importing.earlier_answers import recall
from exchange.importing.imports import destination, summary
from exchange.models import Upload
from exchange.sheets.reading import is_a_sheet, sheet_preview
from exchange.tables.columns import ASK, IGNORE
from exchange.tables.rows import as_text
from exchange.tables.source import RatingColumn, Source, TraceShape
from goldsmith_core.errors import Refused
from labeling.rubrics.versions import rubric_or_only

ROWS_SHOWN = 5
# A preview is made while the person waits, so it stops early in a large file.
ROWS_READ, LARGE_FILE, ROWS_READ_OF_A_LARGE_FILE = 5_000, 20_000_000, 100
CELL_CHARACTERS = 160
COLUMNS = {
    "cases": case_columns.COLUMNS,
    "labels": labels.COLUMNS,
    "rulings": rulings.COLUMNS,
    "scores": scores.COLUMNS,
    "table": combined.COLUMNS,
}


class TopRow(TypedDict):
    number: int
    text: str


class ColumnReading(TypedDict):
    """What a column is read as. `read_as` is empty where the import needs to be told."""

    heading: str
    read_as: str


class ValueReading(TypedDict):
    """The band that a label in the file means. It is empty where the import needs to be told."""

    text: str
    band: str


class ImportProgress(TypedDict):
    rows: int
    percent: int


class FileReading(TypedDict, total=False):
    sheet: str
    sheets: list[str]
    header_row: int | None
    top_rows: list[TopRow]
    columns: list[ColumnReading]
    samples: dict[str, list[str]]  # of a table, by heading: its first cells
    questions: dict[str, str]  # of a table, by heading: why it is not known what it holds
    lists: list[str]
    rows_key: str
    wanted: list[str]  # columns that the file must have, and that no heading is read as yet
    candidates: dict[str, list[str]]  # for each of those, the headings that could be it
    values: list[ValueReading]
    roles: list[ValueReading]
    ratings: dict[str, RatingColumn]
    unlabelled: list[str]  # values that are said to be no label
    lacks_reviewer: bool
    lacks_scale: bool
    can_skip: bool
    unusable: list[str]  # the rows that could be left out, a line for each cause
    traces: list[TraceShape]


class TablePlacement(TypedDict):
    """What a table would do to the project."""

    question: str  # empty unless it may be a newer version; answer with `replace`
    changes: list[str]  # against the earlier version
    is_later: bool  # it adds rows to a project that has cases


class UploadPreview(FileReading, total=False):
    """The reading of an upload's only file stands at the top too."""

    files: dict[str, FileReading]  # by name
    rows: list[dict[str, str]]
    read: int
    read_all: bool
    reviewers: dict[str, int]
    notices: list[str]
    placement: TablePlacement
    destination: str  # where the cases go
    error: str


class ShownUpload(UploadPreview):
    """`state` is preview, queued, done or refused. It decides which other keys are present."""

    id: int
    name: str
    kind: str
    state: str
    progress: NotRequired[ImportProgress]
    added: NotRequired[int]
    unchanged: NotRequired[int]
    skipped: NotRequired[int]
    summary: NotRequired[str]
    label_import: NotRequired[int | None]
    case_import: NotRequired[int | None]
    for_the_desk: NotRequired[list[str]]


def describe(upload: Upload) -> ShownUpload:
    kind, outcome = upload.options["kind"], upload.outcome
    if upload.state == Upload.State.DONE:
        details = outcome | {"summary": summary(kind, outcome["added"], outcome["unchanged"])}
    elif upload.state == Upload.State.QUEUED:
        details = {"progress": {"rows": upload.rows, "percent": upload.percent}}
    else:
        details = _preview(upload) | outcome
    about = {"id": upload.pk, "name": upload.name, "kind": kind, "state": upload.state}
    return cast(ShownUpload, about | details)


def _preview(upload: Upload) -> UploadPreview:
    most = ROWS_READ if upload.size <= LARGE_FILE else ROWS_READ_OF_A_LARGE_FILE
    rows, error, where, count = [], "", "", 0
    project, options = upload.project, uploads.options_of(upload)
    placed: UploadPreview = {}
    spellings: dict[str, str] = {}
    reviewers: Counter[str] = Counter()
    with uploads.opened(upload) as sources:
        try:
            where = f"They go into the project “{project.name}”."
            where = where if options.to_label else destination(project, options)
            if options.kind == "table":
                table = read_combined(sources, own_rubrics(project, options.rubric), project)
                placed["placement"] = _placement(Changes(project, table, options))
                read = _combined_rows(table)
            else:
                read = _rows(upload, sources[0])
            for count, row in enumerate(islice(read, most), 1):
                if count <= ROWS_SHOWN:
                    rows.append({name: _cell(value) for name, value in row.items()})
                if name := str(row.get("reviewer") or ""):
                    reviewers[spellings.setdefault(person_named(name), name)] += 1
            for source in sources:
                source.refuse_unusable()
        except Refused as refusal:
            error = uploads.storable(str(refusal))
    files = {source.name: _reading_of(source) for source in sources}
    notices = [notice for source in sources for notice in source.found.notices()]
    preview: UploadPreview = placed | {
        "files": files,
        "rows": rows,
        "read": count,
        "read_all": count < most and not error,
        "reviewers": dict(reviewers),
        "notices": [] if error else list(dict.fromkeys(notices)),
        "destination": where,
        "error": error,
    }
    return preview if sources[1:] else cast(UploadPreview, files[sources[0].name] | preview)


def _reading_of(source: Source) -> FileReading:
    found = source.found
    has_scores = source.to_label and any(to.startswith("score") for to in found.columns.values())
    last_shown = (has_scores and found.header_row) or max(found.top, default=0)
    asked = dict.fromkeys([*found.unclear_values, *found.unclear_roles], "")
    values = [ValueReading(text=text, band=to) for text, to in (asked | {**source.values}).items()]
    are_roles = bool(found.unclear_roles) or {*source.values.values()} & {"user", "assistant"}
    return {
        "sheet": found.sheet,
        "sheets": found.sheets,
        "header_row": found.header_row,
        "top_rows": [
            {"number": number, "text": "…" if number > last_shown else text}
            for number, text in found.top.items()
        ],
        "columns": [{"heading": h, "read_as": meaning} for h, meaning in found.columns.items()],
        "samples": _samples(source),
        "questions": found.questions,
        "lists": found.lists,
        "rows_key": found.rows_key,
        "wanted": list(found.wanted),
        "candidates": found.wanted,
        "values": [] if are_roles else values,
        "roles": values if are_roles else [],
        "ratings": found.ratings,
        "unlabelled": source.unlabelled,
        "lacks_reviewer": found.lacks_reviewer,
        "lacks_scale": found.lacks_scale,
        "can_skip": found.can_skip,
        "unusable": list(map(uploads.storable, found.unusable_rows(source.name))),
        "traces": found.traces,
    }


def _samples(source: Source) -> dict[str, list[str]]:
    """Someone who is about to label is shown no cell of a column that is, or may be, a verdict."""
    found = source.found
    hidden = (ASK, IGNORE, "score", "reason") if source.to_label else ()
    return {
        heading: cells
        for heading, cells in found.samples.items()
        if found.columns.get(heading, ASK).partition(":")[0] not in hidden
    }


def _placement(changes: Changes) -> TablePlacement:
    return {
        "question": changes.question,
        "changes": changes.sentences if changes.earlier or changes.question else [],
        "is_later": bool(changes.new) and changes.project.cases.exists(),
    }


def _rows(upload: Upload, source: Source) -> Iterator[dict[str, object]]:
    options = uploads.options_of(upload)
    if options.kind == "labels" and is_a_sheet(source):
        return sheet_preview(upload.project, source, upload.user)
    recall(upload.project, source, options.kind, options.rubric, options.judge)
    if options.kind == "cases":
        inform(source, upload.project)
        return ({"id": c.key} | c.content | _slices(c.slices) for c in read_cases(source))
    if options.kind == "scores":
        return (
            _attributes(row, "case", "score", "repeat", "reason")
            for row in scores.read_scores(source)
        )
    spec = rubric_or_only(upload.project, options.rubric).spec
    if options.kind == "labels":
        return (
            _attributes(row, "case", "reviewer")
            | {"label": spec.name_of(row.band), "note": row.note}
            for row in read_labels(source, spec)
        )
    return (
        _attributes(row, "case", "action", "cause", "reason") | {"band": spec.name_of(row.band)}
        for row in rulings.read_rulings(source, spec)
    )


def _combined_rows(table: CombinedTable) -> Iterator[dict[str, object]]:
    for key, case in table.cases.items():
        row: dict[str, object] = dict(case.content)
        for rated in table.rated:
            on = f"{rated.criterion.id}: " * (len(table.rated) > 1)
            for label in rated.labels.get(key, {}).values():
                row[f"Label ({on}{label.reviewer})"] = rated.criterion.bands[label.band]
            for judge, given in () if table.to_label else rated.scores.items():
                row[f"Score ({on}{judge})"] = given[key].score if key in given else None
        yield row


def _attributes(row: object, *names: str) -> dict[str, object]:
    return {name: getattr(row, name) for name in names}


def _slices(slices: dict[str, str]) -> dict[str, str]:
    return {"slices": ", ".join(f"{name}: {value}" for name, value in slices.items())}


def _cell(value: Any) -> str:
    text = as_text(value)
    return text if len(text) <= CELL_CHARACTERS else text[:CELL_CHARACTERS] + "…"
