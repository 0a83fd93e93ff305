"""From rows to labels made elsewhere: long (a label a row) or wide (a reviewer a column)."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from accounts.refusals import Refused
from labeling.files import case_columns
from labeling.files.columns import IGNORE, KEEP, Columns, letters, tidy
from labeling.files.reader import read_rows
from labeling.files.rows import Row, as_number, keyword
from labeling.files.source import Source
from labeling.files.tools import argilla, label_studio
from labeling.spec import RubricSpec

ALIASES = {
    "case": ["id", "case_id"],
    "reviewer": ["annotator", "rater", "labeller", "labeler"],
    "label": ["band"],
    "note": ["notes", "comment", "comments", "reason", "rationale", "why"],
}
COLUMNS = Columns(["case"], ["reviewer", "label", "note", "blind"], ALIASES)
LAYOUT_WITHIN = 2_000  # rows from the top, which show what each column holds
VALUES_TO_TELL_A_COLUMN = 200
ENOUGH_TO_TELL_A_SCALE = 20
# In a wide file such a column would pass for one more person, and one who agrees.
_NO_PERSON = re.compile(
    r"(^|[^a-z])(consensus|gold|final|majority|mean|average|avg|median|agreed|verdict|judge"
    r"|model|llm|gpt|claude|gemini|predicted|prediction|suggestion)($|[^a-z])"
)


class LabelRow(NamedTuple):
    where: str
    case: str
    reviewer: str
    band: int
    note: str
    sighted: bool = False  # known not to be blind


@lru_cache(maxsize=1024)
def person_named(name: str) -> str:
    """`Ana`, `ana` and `Ana.` are one person. As two, they would agree with each other."""
    return unicodedata.normalize("NFKC", name).lower().removesuffix(".")


def read_labels(source: Source, spec: RubricSpec) -> Iterator[LabelRow]:
    rows = read_rows(source, COLUMNS, label_studio.labels, argilla.labels)
    top = list(islice(rows, LAYOUT_WITHIN))
    if not top:
        raise Refused(" ".join([f"{source.name} holds no label by a person.", *source.notices()]))
    long = any("reviewer" in row.values or "label" in row.values for row in top)
    if long:
        return _long(top, chain(top, rows), source, spec)
    # A reviewer may start anywhere, so a wide file is read twice.
    return _wide(_sample(chain(top, rows)), source, spec)


def _long(
    top: list[Row], rows: Iterator[Row], source: Source, spec: RubricSpec
) -> Iterator[LabelRow]:
    column, band_for = _label_column(top, source, spec), lru_cache(spec.band_for)
    _check_scale([row.text(column) for row in top], source, spec)
    for row in rows:
        if "annotation_id" in row.values and not row.text(column):  # it answers other questions
            source.notes[f"Annotations with no {column}, passed over: {{count}}."] += 1
        else:
            sighted = row.text("blind").lower() in ("no", "false", "0")
            yield _label(row, row.name("reviewer"), column, row.prose("note"), band_for, sighted)


def _label_column(top: list[Row], source: Source, spec: RubricSpec) -> str:
    if any("label" in row.values for row in top):
        return "label"
    found = _holding_labels(top, spec)
    found = [column for column in found if letters(column) == letters(spec.id)] or found
    if len(found) != 1:
        options = f"Map one of {', '.join(found)}" if found else "Rename or map a column"
        names = ", ".join(band.name for band in spec.bands)
        raise Refused(f"{source.name}: no column named label, with {names}. {options} to label.")
    source.notes[f"Read the column {found[0]} as label."] += 1
    return found[0]


def _sample(rows: Iterator[Row]) -> list[Row]:
    """Rows enough to show the first values of every column."""
    seen: Counter[str] = Counter()
    sample = []
    for row in rows:
        filled = [column for column, value in row.values.items() if value not in (None, "")]
        seen.update(filled)
        if any(seen[column] <= VALUES_TO_TELL_A_COLUMN for column in filled):
            sample.append(row)
    return sample


def _wide(top: list[Row], source: Source, spec: RubricSpec) -> Iterator[LabelRow]:
    people, band_for = _people(top, source, spec), lru_cache(spec.band_for)
    source.notes[f"Read one column a reviewer: {', '.join(people.values())}."] += 1
    _check_scale([row.text(column) for row in top for column in people], source, spec)
    for row in read_rows(source, COLUMNS):
        for column, person in people.items():
            if row.text(column):
                notes = (row.prose(f"{column}_{word}") for word in ("note", *ALIASES["note"]))
                yield _label(row, person, column, next(filter(None, notes), ""), band_for)


def _people(top: list[Row], source: Source, spec: RubricSpec) -> dict[str, str]:
    """Each reviewer's column, and their name as its heading spells it."""
    said = [tidy(heading) for heading, to in source.mapping.items() if letters(to) == KEEP]
    found = _holding_labels(top, spec)
    numbered = [c for c in found if not any(_is_name(row.text(c), spec) for row in top)]
    for column in found:
        odd_one_out = column in numbered and len(numbered) < len(found)
        if column not in said and (odd_one_out or _NO_PERSON.search(column)):
            raise Refused(
                f"{source.name}: is the column {column} one person's own labels? If so, map it to "
                f"{KEEP}; if not, to {IGNORE}."
            )
    if not found and not said:
        raise Refused(
            f"{source.name}: no columns named reviewer and label, and none that holds a reviewer's "
            f"labels ({', '.join(band.name for band in spec.bands)})."
        )
    wanted = {*found, *said}
    return {name: heading for heading, name in source.columns.items() if name in wanted}


def _holding_labels(top: list[Row], spec: RubricSpec) -> list[str]:
    """The columns in which a band is named, or that hold nothing but scores."""
    filled: dict[str, set[str]] = {}
    for row in top:
        for column in row.values:
            if text := row.text(column):
                filled.setdefault(column, set()).add(text)
    return [
        column
        for column, texts in filled.items()
        if column not in (*COLUMNS.known, "annotation_id")
        and not case_columns.COLUMNS.means_something(column)
        and not column.endswith(tuple(f"_{word}" for word in ("note", *ALIASES["note"])))
        and (any(_is_name(text, spec) for text in texts) or _are_scores(texts))
    ]


def _is_name(text: str, spec: RubricSpec) -> bool:
    return len(text) <= 60 and keyword(text) in [keyword(band.name) for band in spec.bands]


def _are_scores(texts: set[str]) -> bool:
    """By a majority, so that one slip is refused with its row and does not lose the column."""
    scores = [n for n in map(as_number, texts) if n is not None and 0 <= n <= 10]
    return 2 * len(scores) > len(texts)


def _check_scale(texts: list[str], source: Source, spec: RubricSpec) -> None:
    """Stars out of 5, or 0 and 1, would read as scores out of 10 and fail every case."""
    numbers = [as_number(text) for text in texts if text]
    if len(numbers) < ENOUGH_TO_TELL_A_SCALE or any(_is_name(text, spec) for text in set(texts)):
        return
    if all(number is not None and number <= 5 for number in numbers) and not any(
        as_number(band.name) is not None for band in spec.bands
    ):
        raise Refused(
            f"{source.name}: no label is above 5, so they may be on another scale than 0 to 10. "
            f"Write the bands' names instead: {', '.join(band.name for band in spec.bands)}."
        )


def _label(
    row: Row,
    person: str,
    column: str,
    note: str,
    band_for: Callable[[str], int],
    sighted: bool = False,
) -> LabelRow:
    case, text = row.name("case"), row.name(column)
    try:
        band = band_for(unicodedata.normalize("NFKC", text) if text.isdigit() else text)
    except Refused as refusal:
        raise Refused(f"{row.where}: {refusal}") from None
    return LabelRow(row.where, case, " ".join(person.split())[:200], band, note, sighted)
