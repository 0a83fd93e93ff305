"""JSON and JSON Lines.

The rows are a list of objects, objects one after another, a list under some key of one outer
object, or the values of one outer object whose keys are their ids.
"""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TextIO

from exchange.tables import limits
from exchange.tables.columns import Columns, letters
from exchange.tables.json_text import JsonText
from exchange.tables.rows import Row, as_text, quoted
from exchange.tables.source import Source
from goldsmith_core.errors import Refused

# A DeepEval test run has both of these lists, and they are read as one.
_TEST_RUN = ("testCases", "conversationalTestCases")
_USUAL_KEYS = (*_TEST_RUN, "goldens", "cases", "labels", "scores", "data")
DEEPEST_KEY, MOST_LISTS = 3, 50
_ONE_LINE = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


def read(text: TextIO, source: Source, columns: Columns) -> Iterator[Row]:
    """A row's number is its place in the list, or else its line."""
    size = source.file.seek(0, io.SEEK_END)
    outer = _outer_object(JsonText(text, source.name, (lambda _: True) if columns.shapes else None))
    keys = _keys_of_rows(outer, source, columns)

    def is_of_traces(row: Any) -> bool:
        return isinstance(row, dict) and columns.has_a_shape(list(row))

    stream = JsonText(text, source.name, is_of_traces if columns.shapes else None)
    source.found.share = lambda: source.file.tell() / size * stream.share_passed()
    by_id = outer.is_by_id and not columns.has_a_shape(outer.keys)
    for number, value in _values(stream, keys, by_id, source):
        where = f"{source.name} row {number}"
        if not isinstance(value, dict):
            raise Refused(f"{where}: expected an object in braces, not {quoted(as_text(value))}.")
        if any(value.values()) or any(part not in (None, "") for part in value.values()):
            yield Row(where, value)
        else:
            source.found.skip(where, "with no value")
    if stream.peek():
        raise stream.refusal("not valid JSON. There is more after the ] that ends the list")


def write_list(text: TextIO, rows: Iterable[Mapping[str, object]]) -> None:
    text.write("[")
    for index, row in enumerate(rows):
        text.write(",\n" if index else "\n")
        text.write(_ONE_LINE.encode(row))
    text.write("\n]\n")


def write_lines(text: TextIO, rows: Iterable[Mapping[str, object]]) -> None:
    for row in rows:
        text.write(_ONE_LINE.encode(row) + "\n")


@dataclass
class _OuterObject:
    """What a file holds if it is one object. For any other file it is empty."""

    keys: list[str] = field(default_factory=list)
    objects: list[str] = field(default_factory=list)  # the keys whose value is an object
    shared: set[str] = field(default_factory=set)  # the keys that all of those objects have
    lists: list[str] = field(default_factory=list)  # dotted keys of the lists of objects

    @property
    def is_by_id(self) -> bool:
        return len(self.keys) == len(self.objects) > 1 and len(self.shared) > 1


def _outer_object(stream: JsonText) -> _OuterObject:
    outer = _OuterObject()

    def look_through(path: tuple[str, ...]) -> list[str]:
        keys = []
        for key in stream.members():
            keys.append(key)
            if stream.take("["):
                kinds = {type(value) for value in stream.items()}
                if dict in kinds and len(outer.lists) < MOST_LISTS:
                    outer.lists.append(".".join([*path, key]))
            elif len(path) < DEEPEST_KEY - 1 and stream.take("{"):
                inner = set(look_through((*path, key)))
                if not path:
                    outer.shared = outer.shared & inner if outer.objects else inner
                    outer.objects.append(key)
            else:
                stream.value()
        return keys

    try:
        outer.keys = look_through(()) if stream.take("{") else []
    except Refused:
        if stream.read > limits.ROW_CHARACTERS and stream.line > 1:
            raise  # Read as one row, the file would only be called too long.
        return _OuterObject()
    return _OuterObject() if stream.peek() or limits.fault_in(outer.lists) else outer


def _keys_of_rows(outer: _OuterObject, source: Source, columns: Columns) -> list[str]:
    """The dotted keys of the lists that hold the rows; none if the rows are not under a key."""
    found, names = source.found, ", ".join(outer.lists)
    usual = [key for key in outer.lists if key.removeprefix("testRunData.") in _USUAL_KEYS]
    if source.rows:
        keys = [key for key in outer.lists if letters(key) == letters(source.rows)][:1]
        found.lists = outer.lists
        if not keys:
            others = f"Its lists are {names}." if names else "It needs no key."
            raise Refused(f"{source.name} has no list of rows under {source.rows}. {others}")
    elif len(outer.keys) > 1 and columns.has_a_shape(outer.keys):
        return []  # one trace, whose lists belong together
    elif not outer.lists or (not usual and (outer.is_by_id or _is_one_row(outer, columns))):
        return []
    else:
        keys, found.lists = usual or outer.lists, outer.lists
        if len(keys) > 1 and not all(key.endswith(_TEST_RUN) for key in keys):
            raise Refused(f"{source.name}: which list holds the rows? Its lists are {names}.")
    found.rows_key = keys[0]
    return keys


def _is_one_row(outer: _OuterObject, columns: Columns) -> bool:
    """One case with a list of turns, say, or one task from Label Studio with its annotations."""
    own_lists = all(map(columns.means_something, outer.lists))
    with_text = columns.known_among(outer.keys) > 1 and not columns.missing(outer.keys)
    return own_lists or with_text or not {"data", "fields"}.isdisjoint(outer.objects)


def _values(
    stream: JsonText, keys: list[str], by_id: bool, source: Source
) -> Iterator[tuple[int, Any]]:
    if keys and stream.take("{"):
        yield from enumerate(_under(keys, "", stream, source), 1)
    elif by_id and stream.take("{"):
        for number, key in enumerate(stream.members(), 1):
            yield number, {"id": key} | stream.value()
    elif stream.take("["):
        yield from enumerate(stream.items(), 1)
    else:
        while stream.peek():
            yield stream.line, stream.value()
            stream.take(",")


def _under(keys: list[str], prefix: str, stream: JsonText, source: Source) -> Iterator[Any]:
    others = []
    for key in stream.members():
        path = prefix + key
        if path in keys and stream.take("["):
            yield from stream.items()
        elif any(wanted.startswith(f"{path}.") for wanted in keys) and stream.take("{"):
            yield from _under(keys, f"{path}.", stream, source)
        elif sum(1 for _ in stream.items()) if stream.take("[") else stream.value() is not None:
            others.append(quoted(key))
    if others and not limits.fault_in(others):
        source.found.remark(
            f"Left out the keys outside the list of rows: {', '.join(others[:20])}."
        )
