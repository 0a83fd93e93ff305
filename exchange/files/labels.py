"""From rows to labels made elsewhere: long (a label a row) or wide (a reviewer a column)."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from exchange.files import label_columns
from exchange.files.cases import case_named
from exchange.files.label_columns import COLUMNS, Texts, band_names, is_band
from exchange.files.quotes import Quotes, quotes_in
from exchange.files.verdicts import NO_VALUE, VERDICT_WORDS, ratings_in, value_key
from exchange.tables.reader import read_rows
from exchange.tables.rows import Row, as_number, trimmed
from exchange.tables.source import Source
from exchange.tools import argilla, label_studio
from goldsmith_core.errors import Refused
from labeling.rubrics.spec import RubricSpec

LAYOUT_WITHIN = 2_000  # rows from the top, which show what the columns of a long file hold
TEXTS_TO_TELL_A_COLUMN = 200
SCORES_AMONG_NAMES = 5  # from this many, a reviewer's numbers may be on a scale of their own
MOST_ASKED = 20  # values in one question


@dataclass(frozen=True, slots=True)
class LabelRow:
    where: str
    case: str
    reviewer: str
    band: int
    note: str
    sighted: bool = False  # known not to be blind
    quotes: Quotes = ()
    text: str = ""  # `text_of` the case, where the row has no id


@lru_cache(maxsize=1024)
def person_named(name: str) -> str:
    """`Ana`, `ana` and `Ana.` are one person. As two, they would agree with each other."""
    return unicodedata.normalize("NFKC", name).lower().removesuffix(".")


def read_labels(source: Source, spec: RubricSpec) -> Iterator[LabelRow]:
    """Looks the file over to settle what its columns hold, and then reads it."""
    band_for = band_finder(source, spec)
    share, source.reading_share = source.reading_share, 0.0
    texts, lists, long, among_data = _survey(source)
    if long:
        column = label_columns.label_column(texts, source, spec, among_data=among_data)
        columns = {column: "" if "reviewer" in texts else _only_reviewer(source, column, lists)}
    else:
        columns = label_columns.reviewer_columns(texts, source, spec)
    if source.reviewer and source.reviewer not in columns.values():
        raise Refused(f"{source.name} names its reviewers, so it cannot be given one.")
    notes = label_columns.note_columns(columns, source)
    if "annotation_id" in texts and not among_data:
        del source.found.columns["annotation_id"]  # a tool's reader added it
    if not any(_is_over_five(text) for column in columns for text in texts.get(column, ())):
        _check_scale(columns, texts, source, spec)
    source.reading_share = share
    return _labels(columns, notes, lists, among_data, band_for, source)


def _only_reviewer(source: Source, column: str, lists: set[str]) -> str:
    """It never makes up a name: a second file from the same person would agree with the first."""
    if source.reviewer or column in lists:
        return source.reviewer or source.found.heading(column)
    source.found.lacks_reviewer = True
    raise Refused(f"{source.name} has no column named reviewer. Who gave these labels?")


def _rows(source: Source) -> Iterator[Row]:
    return read_rows(source, COLUMNS, label_studio.labels, argilla.labels)


def _survey(source: Source) -> tuple[Texts, set[str], bool, bool]:
    """A sample of each column; the columns that hold lists of ratings; whether the file is long;
    whether it is Label Studio's flat kind.

    A wide file is read to its end, since a reviewer may start anywhere.
    """
    lists = set()
    texts: Texts = defaultdict(set)
    count, long, among_data = 0, False, False
    for count, row in enumerate(_rows(source), 1):
        long = long or "reviewer" in row.values or "label" in row.values
        among_data = among_data or bool(row.text("annotation_id"))
        for column in row.values:
            if len(texts[column]) < TEXTS_TO_TELL_A_COLUMN:
                with suppress(Refused):  # a text that only starts like a list
                    ratings = ratings_in(row, column)
                    texts[column].update(text[:100] for text in ratings[:MOST_ASKED] if text)
                    lists.update([column] if len(ratings) > 1 else [])
        if long and count == LAYOUT_WITHIN:
            break
    if not count:
        source.refuse_unusable()
        notices = source.found.notices()
        raise Refused(" ".join([f"{source.name} holds no label by a person.", *notices]))
    return dict(texts), lists, long, among_data


def _labels(
    columns: dict[str, str],
    notes: dict[str, list[str]],
    lists: set[str],
    among_data: bool,
    band_for: Callable[[str], int],
    source: Source,
) -> Iterator[LabelRow]:
    """`columns` gives each column of labels its reviewer, or "" where each row names one."""
    every_note = {column for some in notes.values() for column in some}

    def labels_in(row: Row) -> Iterator[LabelRow]:
        # Label Studio's flat exports put the task's number in place of the data's own `id`.
        quotes = quotes_in(row, row.values if among_data else ())
        sighted = row.text("blind").lower() in ("no", "false", "0")
        case, text = case_named(row)
        for column, person in columns.items():
            note = "\n\n".join(dict.fromkeys(filter(None, map(row.prose, notes[column]))))
            for place, rating in enumerate(ratings_in(row, column), 1):
                if rating:
                    name = reviewer_named(row, person, place if column in lists else None)
                    band = band_for(rating)
                    yield LabelRow(row.where, case, name, band, note, sighted, quotes, text)

    for row in _rows(source):
        given = [column for column in columns if row.text(column).casefold() not in NO_VALUE]
        with source.rejecting(row.where):
            yield from list(labels_in(row)) if given else ()
        if not given:
            noted = any(map(row.text, every_note))
            source.found.skip(row.where, f"with {'a note but ' if noted else ''}no label")
        elif any(map(row.text, every_note.difference(*(notes[column] for column in given)))):
            source.found.notes["Notes left out, as their reviewer gave no label: {count}."] += 1


def reviewer_named(row: Row, otherwise: str, place: int | None) -> str:
    """`place` is a rating's place in its list. A list of names beside that list is used too."""
    names = row.values.get("reviewer")
    if place and isinstance(names, list) and len(names) >= place and names[place - 1] is not None:
        name = trimmed(names[place - 1])
    else:
        name = f"{otherwise or row.name('reviewer')} {place or ''}"
    return " ".join(name.split())[:200]


def band_finder(source: Source, spec: RubricSpec) -> Callable[[str], int]:
    known = {word: int(good) for word, good in VERDICT_WORDS.items() if len(spec.bands) == 2}
    known |= {value_key(band.name): place for place, band in enumerate(spec.bands)}
    known |= {value_key(text): spec.band_for(band) for text, band in source.values.items()}

    @lru_cache(maxsize=1024)
    def band_for(text: str) -> int:
        if value_key(text) in known:
            return known[value_key(text)]
        try:
            return spec.band_for(unicodedata.normalize("NFKC", text) if text.isdigit() else text)
        except Refused:
            asked = source.found.unclear_values
            asked += [text] if text not in asked and len(asked) < MOST_ASKED else []
            raise

    return band_for


def _is_over_five(text: str) -> bool:
    return (as_number(text) or 0) > 5


def _check_scale(columns: dict[str, str], texts: Texts, source: Source, spec: RubricSpec) -> None:
    """Stars out of 5, or 0 and 1, would read as scores out of 10 and fail every case."""

    def scores(some: Iterable[str]) -> list[str]:
        return [t for t in some if as_number(t) is not None and not is_band(t, source, spec)]

    sample = {text for column in columns for text in texts.get(column, ())}
    if not scores(sample):
        return
    numbers: list[str] = []
    for row in _rows(source):
        found = scores(text for column in columns for text in ratings_in(row, column))
        numbers += found
        if any(map(_is_over_five, found)):
            return
    # A stray score among band names is plainly a score.
    named = all(
        any(as_number(text) is None for text in some)
        for some in (texts.get(column, set()) for column in columns)
        if scores(some)
    )
    if named and len(numbers) < SCORES_AMONG_NAMES:
        return
    unclear = sorted({value_key(text) for text in numbers}, key=float)
    source.found.unclear_values = list(islice(unclear, MOST_ASKED))
    raise Refused(
        f"{source.name}: no label is above 5, so they may be stars, or on another scale than 0 to "
        f"10. Say which band ({band_names(spec)}) each of these means: "
        f"{', '.join(source.found.unclear_values)}."
    )
