"""From rows to labels made elsewhere: long (a label a row) or wide (a reviewer a column)."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from exchange.files import case_columns, quotes
from exchange.files.cases import case_named
from exchange.files.quotes import Quotes, quotes_in
from exchange.files.verdicts import NO_VALUE, VERDICT_WORDS, ratings_in, value_key
from exchange.reading.columns import Column
from exchange.reading.headings import words_in
from exchange.reading.reviewers import Reviewers, band_keys, notes_by_label
from exchange.tables.columns import IGNORE, KEEP, Columns
from exchange.tables.reader import read_rows
from exchange.tables.rows import Row, as_number, trimmed
from exchange.tables.source import Source
from exchange.tools import argilla, label_studio
from goldsmith_core.errors import Refused
from labeling.rubrics.spec import RubricSpec

ALIASES = {
    "case": ["id", "case_id"],
    "reviewer": ["annotator", "rater", "labeller", "labeler"],
    "label": ["band"],
    "note": ["notes", "comment", "comments", "reason", "rationale", "why"],
}
COLUMNS = Columns(
    [("case", "input")],
    ["reviewer", "label", "note", "blind", "actual_output"],
    ALIASES | quotes.ALIASES,
    repeatable=["note"],
)
LAYOUT_WITHIN = 2_000  # rows from the top, which show what the columns of a long file hold
TEXTS_TO_TELL_A_COLUMN = 200
SCORES_AMONG_NAMES = 5  # from this many, a reviewer's numbers may be on a scale of their own
MOST_ASKED = 20  # values in one question

Texts = dict[str, set[str]]  # by column, a sample of the values in it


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
    share, source.reading_share = source.reading_share, 0.0
    texts, lists, long, among_data = _survey(source)
    found = source.found
    every = {n: Column(n, h, texts.get(n, set())) for h, n in found.names.items() if n != IGNORE}
    mapped = COLUMNS.mapped(source.mapping).said(list(found.names))
    said = dict(zip(found.names.values(), mapped, strict=True))
    free = [c for name, c in every.items() if name not in (*COLUMNS.known, "annotation_id")]
    free = [c for c in free if not case_columns.COLUMNS.means_something(c.name)]
    reviewers = Reviewers([c for c in free if said[c.name] != "note"], source, spec)
    if long:
        label = every.get("label")
        if not label or (among_data and reviewers.rated and not said["label"]):
            label = reviewers.only_column(label)
        labels = [label]
        columns = {
            label.name: "" if "reviewer" in texts else _only_reviewer(source, label.name, lists)
        }
    else:
        labels = reviewers.people([c for name, c in every.items() if said[name] == KEEP])
        labels.sort(key=list(every.values()).index)
        columns = {
            c.name: c.heading if labels[1:] else source.reviewer or c.heading for c in labels
        }
    notes = notes_by_label(labels, list(every.values()), source)
    reviewers.refuse_unclear()
    if source.reviewer and source.reviewer not in columns.values():
        raise Refused(f"{source.name} names its reviewers, so it cannot be given one.")
    if "annotation_id" in texts and not among_data:
        del found.columns["annotation_id"]  # a tool's reader added it
    high = {value for label in labels for value in label.values if _is_over_five(value)}
    if high - band_keys(source, spec):  # scores out of 10, where an earlier file had stars
        stars = {text for text in source.earlier_values if as_number(text) is not None}
        source.values = {text: to for text, to in source.values.items() if text not in stars}
    if not high:
        _check_scale(columns, texts, source, spec)
    source.reading_share = share
    rows = _on_the_rubric(_rows(source), texts.get("criterion", set()), source, spec)
    return _labels(rows, columns, notes, lists, among_data, band_finder(source, spec), source)


def _on_the_rubric(
    rows: Iterator[Row], criteria: set[str], source: Source, spec: RubricSpec
) -> Iterator[Row]:
    """A file with a row for each criterion gives only those that name the rubric."""
    own = words_in(spec.id)
    taken = own if own in map(words_in, criteria) else words_in(min(criteria, default=""))
    for row in rows:
        if not row.text("criterion") or words_in(row.text("criterion")) == taken:
            yield row
        elif taken == own:
            source.found.skip(row.where, "about another criterion")
        else:
            raise row.refusal(
                f"the file has several criteria, and none is {spec.id}. Give each its own file, "
                f"or map criterion to {IGNORE} if all the labels are on {spec.id}"
            )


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
                    texts[column].update(
                        value_key(text[:100]) for text in ratings[:MOST_ASKED] if text
                    )
                    lists.update([column] if len(ratings) > 1 else [])
        if long and count == LAYOUT_WITHIN:
            break
    if not count:
        source.refuse_unusable()
        notices = source.found.notices()
        raise Refused(" ".join([f"{source.name} holds no label by a person.", *notices]))
    return dict(texts), lists, long, among_data


def _labels(
    rows: Iterator[Row],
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
        quoted = quotes_in(row, row.values if among_data else ())
        sighted = row.text("blind").lower() in ("no", "false", "0")
        case, text = case_named(row)
        for column, person in columns.items():
            note = "\n\n".join(dict.fromkeys(filter(None, map(row.prose, notes[column]))))
            for place, rating in enumerate(ratings_in(row, column), 1):
                if rating:
                    name = reviewer_named(row, person, place if column in lists else None)
                    band = band_for(rating)
                    yield LabelRow(row.where, case, name, band, note, sighted, quoted, text)

    for row in rows:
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
    bands = band_keys(source, spec)

    def scores(some: Iterable[str]) -> list[str]:
        return [t for t in some if as_number(t) is not None and value_key(t) not in bands]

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
    names = ", ".join(band.name for band in spec.bands)
    raise Refused(
        f"{source.name}: no label is above 5, so they may be stars, or on another scale than 0 to "
        f"10. Say which band ({names}) each of these means: "
        f"{', '.join(source.found.unclear_values)}."
    )
