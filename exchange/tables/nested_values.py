"""Values inside a row's objects, as columns: {"request": {"text": …}} gives `request.text`."""

from collections.abc import Iterator, Mapping
from typing import Any

from exchange.tables.columns import Columns

# A larger object is kept whole, because its keys are more likely data than headings.
MOST_KEYS = 50
DEEPEST = 4


def with_dotted_headings(values: dict[str, Any], columns: Columns) -> dict[str, Any]:
    if not any(isinstance(value, dict | list) for value in values.values()):
        return values
    return dict(_cells(values, "", columns))


def _cells(values: Mapping[str, Any], prefix: str, columns: Columns) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        heading, parts = prefix + key, _parts(value)
        if not 0 < len(parts) <= MOST_KEYS or prefix.count(".") >= DEEPEST:
            yield heading, value
        elif columns.is_mapped_inside(heading):
            yield from _cells(parts, f"{heading}.", columns)
        elif columns.is_read_whole(heading) or (isinstance(value, list) and not columns.in_lists):
            yield heading, value
        else:
            yield from _cells(parts, f"{heading}.", columns)


def _parts(value: Any) -> Mapping[str, Any]:
    """A list of objects is read by key: [{"by": "Ana"}, {"by": "Ben"}] has by = [Ana, Ben]."""
    if isinstance(value, list) and all(isinstance(part, dict) for part in value):
        keys = list(dict.fromkeys(key for part in value for key in part))
        if len(keys) > MOST_KEYS:
            return {}
        return {key: [part.get(key) for part in value] for key in keys}
    return value if isinstance(value, dict) else {}
