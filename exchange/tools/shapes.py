"""Accessors for another tool's JSON. On an unexpected shape they refuse, rather than crash."""

from typing import Any

from exchange.files import quotes
from exchange.tables.columns import letters
from exchange.tables.rows import Row
from exchange.tables.source import Source

_NAMING_A_CASE = {
    "id",
    *(letters(word) for field in quotes.FIELDS for word in (field, *quotes.ALIASES[field])),
}


def objects_in(row: Row, key: str) -> list[Row]:
    parts = _parsed(row, key) or []
    if not isinstance(parts, list) or not all(isinstance(part, dict) for part in parts):
        raise row.refusal(f"{key} must be a list of objects")
    return [Row(row.where, part) for part in parts]


def object_in(row: Row, key: str) -> Row:
    part = _parsed(row, key) or {}
    if not isinstance(part, dict):
        raise row.refusal(f"{key} must be an object in braces")
    return Row(row.where, part)


def only_mapped(values: dict[str, Any], source: Source) -> dict[str, Any]:
    """The values whose keys are in the user's mapping."""
    mapped = set(map(letters, source.mapping))
    return {key: value for key, value in values.items() if mapped and letters(key) in mapped}


def beside_answers(data: dict[str, Any], source: Source) -> dict[str, Any]:
    """What a label needs of its case's data: the id, the texts, and whatever was mapped."""
    kept = {key: value for key, value in data.items() if letters(key) in _NAMING_A_CASE}
    kept |= only_mapped(data, source)
    source.found.leave_out(key for key in data if key not in kept)
    return kept


def _parsed(row: Row, key: str) -> Any:
    value = row.values.get(key)
    return row.nested(key) if isinstance(value, str) else value
