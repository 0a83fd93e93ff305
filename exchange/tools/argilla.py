"""Argilla's records: nested, from `to_json`, or flat, from `to_list(flatten=True)`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from exchange.tables.rows import Row
from exchange.tables.source import Source
from exchange.tools.shapes import beside_answers, object_in, objects_in

TELLTALES = ("_server_id",)
EXPORT_FLAT = "Export with records.to_list(flatten=True), which keeps each response's status."


def cases(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    for row in rows:
        if _is_nested(row):
            own = {key: row.values.get(key) for key in ("id", "metadata")}
            source.found.leave_out(key for key in row.values if key not in (*own, "fields"))
            yield Row(row.where, own | row.values["fields"])
        elif _is_flat(row):
            source.found.leave_out(key for key in row.values if not _is_about_the_case(key))
            yield Row(row.where, {k: v for k, v in row.values.items() if _is_about_the_case(k)})
        else:
            yield row


def labels(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    for row in rows:
        if _is_nested(row):
            about = row.values["fields"] | object_in(row, "metadata").values
            yield from _by_person(row, about, _nested_responses(row), source)
        elif _is_flat(row):
            about = {k: v for k, v in row.values.items() if _is_about_the_case(k)}
            yield from _by_person(row, about, _flat_responses(row), source)
        else:
            yield row


def _is_nested(row: Row) -> bool:
    values = row.values
    return isinstance(values.get("fields"), dict) and not values.keys().isdisjoint(
        ("responses", "suggestions", "_server_id")
    )


def _is_flat(row: Row) -> bool:
    return "_server_id" in row.values


def _is_about_the_case(column: str) -> bool:
    answer = ".responses" in column or ".suggestion" in column
    return not answer and column not in ("status", "_server_id")


def _nested_responses(record: Row) -> Iterator[tuple[str, Any, Any, Any]]:
    responses = object_in(record, "responses")
    for question in responses.values:
        for response in objects_in(responses, question):
            value, user, status = map(response.values.get, ("value", "user_id", "status"))
            yield question, value, user, status


def _flat_responses(record: Row) -> Iterator[tuple[str, Any, Any, Any]]:
    for column in [column for column in record.values if column.endswith(".responses")]:
        lists = [record.nested(column + end) or [] for end in ("", ".users", ".status")]
        if not all(isinstance(part, list) and len(part) == len(lists[0]) for part in lists):
            raise record.refusal(
                f"{column}, its .users and its .status must be lists of one length"
            )
        for value, user, status in zip(*lists, strict=True):
            yield column.removesuffix(".responses"), value, user, status


def _by_person(
    record: Row,
    about: dict[str, Any],
    responses: Iterator[tuple[str, Any, Any, Any]],
    source: Source,
) -> Iterator[Row]:
    answers: dict[Any, dict[str, Any]] = defaultdict(dict)
    for question, value, user, status in responses:
        if _was_submitted(record, status, source):
            answers[user and str(user)][question] = value
    if not answers:
        source.found.skip(record.where, "with no submitted response")
    case = beside_answers(about, source) | {"id": record.values.get("id")}
    source.found.leave_out(key for key in record.values if "suggestion" in key)
    for user, given in answers.items():
        yield Row(record.where, case | given | {"reviewer": user, "annotation_id": None})


def _was_submitted(record: Row, status: Any, source: Source) -> bool:
    if status not in (None, "submitted"):
        source.found.notes["Drafts and discarded responses, passed over: {count}."] += 1
        return False
    # `to_json` leaves the status out. Only a record that has been on a server can have drafts.
    if status is None and record.values.get("_server_id"):
        if record.values.get("status") != "completed":
            source.found.notes[
                "Responses on unfinished records, passed over as they may be drafts: {count}. "
                + EXPORT_FLAT
            ] += 1
            return False
        source.found.notes[
            f"Treated every response on a completed record as submitted. {EXPORT_FLAT}"
        ] += 1
    return True
