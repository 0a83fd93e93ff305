"""Label Studio's exports: JSON with a task a row; CSV and JSON-MIN with an annotation a row."""

from collections.abc import Iterator
from typing import Any

from exchange.files.case_columns import COLUMNS
from exchange.tables.columns import letters
from exchange.tables.rows import Row
from exchange.tables.source import Source
from exchange.tools.shapes import beside_answers, objects_in, only_mapped

TELLTALES = ("annotation_id",)
ANSWERS = ("choices", "rating", "number")
BOOKKEEPING = ("created_at", "updated_at", "lead_time", "agreement", "history")


def cases(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    for row in rows:
        if _is_task(row):
            meta = row.values.get("meta")
            source.found.leave_out(key for key in row.values if key not in ("id", "data", "meta"))
            yield Row(row.where, _data(row) | ({"metadata": meta} if meta else {}))
        elif _is_flat(row):
            yield _without_answers(row, source)
        else:
            yield row


def labels(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    for row in rows:
        if _is_task(row):
            yield from _annotations(row, source)
        elif _is_flat(row):
            answers = {k: _cell(row, k) for k in row.values if k not in BOOKKEEPING}
            source.found.leave_out(key for key in row.values if key not in answers)
            if row.text("annotation_id"):
                yield Row(row.where, answers)
            else:
                source.found.skip(row.where, "with no annotation")
        else:
            yield row


def _is_task(row: Row) -> bool:
    values = row.values
    if not isinstance(values.get("data"), dict):
        return False
    return "annotations" in values or "predictions" in values or values.keys() <= {"id", "data"}


def _is_flat(row: Row) -> bool:
    return "annotation_id" in row.values and "annotator" in row.values


def _data(task: Row) -> dict[str, Any]:
    """The task's data. If that has no id, the task's own id is used."""
    data = task.values["data"]
    return data if "id" in map(letters, data) else {"id": task.values.get("id")} | data


def _without_answers(row: Row, source: Source) -> Row:
    """Reviewers' answers look like the task's own columns here, and must not become slices."""
    mapped = only_mapped(row.values, source)
    kept = {k: v for k, v in row.values.items() if k in mapped or COLUMNS.means_something(k)}
    dropped = [k for k in row.values if k not in kept]
    source.found.leave_out(dropped)
    if not set(dropped) <= {*BOOKKEEPING, *TELLTALES, "annotator"}:
        source.found.remark(
            "In this export any other column may hold answers, so none is a slice. To have one as "
            "a slice, map it to keep, or import Label Studio's full JSON export."
        )
    return Row(row.where, kept)


def _annotations(task: Row, source: Source) -> Iterator[Row]:
    case = beside_answers(_data(task), source)
    source.found.leave_out(key for key in task.values if key not in ("id", "data", "annotations"))
    last = {}
    for annotation in objects_in(task, "annotations"):
        if annotation.values.get("was_cancelled"):
            source.found.notes["Skipped annotations, passed over: {count}."] += 1
        elif answers := _answers(annotation, source):
            author = annotation.values.get("completed_by")
            if isinstance(author, dict):
                author = author.get("email") or author.get("id")
            if str(author) in last:
                source.found.notes["Annotations that their author made again: {count}."] += 1
            last[str(author)] = case | answers | {"reviewer": author, "annotation_id": None}
        else:
            source.found.notes["Annotations with no choice or rating, passed over: {count}."] += 1
    if not last:
        source.found.skip(task.where, "with no annotation")
    return (Row(task.where, values) for values in last.values())


def _answers(annotation: Row, source: Source) -> dict[str, Any]:
    answers, texts = {}, {}
    for result in objects_in(annotation, "result"):
        value, question = result.values.get("value"), result.text("from_name")
        if result.values.get("origin") == "prediction":
            source.found.notes[
                "Predictions that were submitted unchanged, passed over: {count}."
            ] += 1
        elif isinstance(value, dict) and (answer := _answer(value)) is not None:
            answers[question] = answer
        elif isinstance(value, dict) and isinstance(value.get("text"), list):
            texts[question] = "\n".join(map(str, value["text"]))
    return answers and answers | texts


def _answer(value: dict[str, Any]) -> Any:
    answer = next((value[key] for key in ANSWERS if key in value), None)
    return answer[0] if isinstance(answer, list) and len(answer) == 1 else answer


def _cell(row: Row, column: str) -> Any:
    """A rating comes as [{"rating": 4}]."""
    value = row.values[column]
    if isinstance(value, str) and value.startswith(('[{"rating"', '[{"number"')):
        value = row.nested(column)
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        return _answer(value[0])
    return value
