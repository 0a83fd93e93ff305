"""Where a file's table is: its sheet, header row or JSON list. An earlier answer may say."""

from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from exchange.tables.columns import Columns, letters
from exchange.tables.reader import Unwrap, read_rows
from exchange.tables.source import Findings, Source
from goldsmith_core.errors import Refused
from labeling.cases.identity import digest_of

PLACES = ("sheet", "header_row", "rows")
ROWS_TO_TELL_A_SHAPE = 100


def first_look(source: Source, columns: Columns, *unwrap: Unwrap, **place: Any) -> Findings:
    """What the top of the file shows with no column mapped. `source` is left as it is."""
    trial = replace(source, progress=None, mapping={}, **place)
    with suppress(Refused), closing(read_rows(trial, columns, *unwrap)) as rows:
        for _ in islice(rows, ROWS_TO_TELL_A_SHAPE):
            pass
    return trial.found


def recall_place(source: Source, columns: Columns, earlier: Iterable[dict[str, Any]]) -> None:
    """Set `source.place`. An earlier one needs the same sheets, lists and headings."""
    if said := {name: getattr(source, name) for name in PLACES if getattr(source, name)}:
        source.place = {"at": said, "outline": _outline(first_look(source, columns))}
        return
    places = [answers["place"] for answers in earlier if "place" in answers]
    if not places or ((found := first_look(source, columns)).columns and not found.lacks_columns):
        return  # the file says where its table is
    fitting = [
        p for p in places if _outline(first_look(source, columns, **p["at"])) == p["outline"]
    ]
    if fitting and all(place == fitting[0] for place in fitting):
        source.place = fitting[0]
        for name, answer in source.place["at"].items():
            setattr(source, name, answer)


def _outline(found: Findings) -> str:
    return digest_of({"": [found.sheets, found.lists, sorted(map(letters, found.columns))]})
