"""What each column of a file of labels holds: labels, notes, or nothing that is used."""

import re
from collections.abc import Collection, Iterable

from exchange.files import case_columns, quotes
from exchange.files.verdicts import VERDICT_WORDS, value_key
from exchange.tables.columns import ASK, IGNORE, KEEP, Columns, letters
from exchange.tables.rows import as_number
from exchange.tables.source import Source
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
_NOTE_WORDS = {"note", *ALIASES["note"]}
# Words that do not tell one reviewer's columns from another's, as in "Rater 1" and "Note 1".
_FILLER = {"reviewer", *ALIASES["reviewer"], "label", "band", "score", "rating", "s"}
# A column with one of these in its heading is seldom one person's own labels.
_NO_PERSON = re.compile(
    r"consensus|gold|final|majority|mean|average|avg|median|agreed|overall|total|sum|verdict|judge"
    r"|model|llm|gpt|claude|gemini|auto|predicted|prediction|suggestion|expected|status|state|stage"
    r"|outcome|result|resolution|priority|severity|urgency|difficulty|confidence|category|type|tier"
    r"|level|rank|count|length|turns|time|week|month|round|batch|version|number|row|index|column"
)

Texts = dict[str, set[str]]  # by column, a sample of the texts in it


def label_column(texts: Texts, source: Source, spec: RubricSpec, *, among_data: bool) -> str:
    """In a file with a label a row. `among_data`: the case's own columns stand beside answers."""
    found = _holding_labels(texts, source, spec)
    if "label" in texts:
        heading = source.found.heading("label")
        if not (among_data and found) or _said(source)[heading]:
            return "label"
        found.insert(0, "label")  # which may be the task's own, and nobody's answer
    else:
        found = [column for column in found if letters(column) == letters(spec.id)] or found
    if not found:
        raise Refused(
            f"{source.name}: no column named label, with {band_names(spec)}. "
            "Rename or map a column to label."
        )
    headings = ", ".join(map(source.found.heading, found))
    if len(found) > 1:
        source.found.read_as(found, ASK)
        raise Refused(
            f"{source.name}: which column holds the reviewers' answers? "
            f"Map one of {headings} to label."
        )
    source.found.remark(f"Read the column {headings} as label.")
    source.found.read_as(found, "label")
    return found[0]


def reviewer_columns(texts: Texts, source: Source, spec: RubricSpec) -> dict[str, str]:
    """For a file with one column per reviewer: each reviewer's column, and its heading."""
    said = _mapped_to(KEEP, source)
    found = _holding_labels(texts, source, spec)
    if not found and not said:
        raise Refused(
            f"{source.name}: no columns named reviewer and label, and none that holds a reviewer's "
            f"labels ({band_names(spec)})."
        )
    doubtful = [c for c in found if c not in said and _is_doubtful(c, found, texts, source, spec)]
    source.found.read_as([*found, *said], KEEP)
    source.found.read_as(doubtful, ASK)
    people = {c: heading for heading, c in source.found.names.items() if c in (*found, *said)}
    if source.reviewer and len(people) == 1:
        return dict.fromkeys(people, source.reviewer)
    if doubtful:
        note_columns(people, source)  # so that a preview does not call the notes left out
        headings = " and ".join(map(source.found.heading, doubtful))
        which = f"the column {headings}" if len(doubtful) == 1 else f"each of {headings}"
        raise Refused(
            f"{source.name}: is {which} one person's own labels? If so, map it to {KEEP}; "
            f"if not, to {IGNORE}."
        )
    return people


def note_columns(labels: Collection[str], source: Source) -> dict[str, list[str]]:
    """For each column of labels, the columns of notes that go with it.

    "Ana's comment" goes with "Ana", and a plain "Notes" with all.
    """
    notes: dict[str, list[str]] = {column: [] for column in labels}
    own = {column: _words(column) - _FILLER for column in labels}
    said = _mapped_to("note", source)
    for column in dict.fromkeys(source.found.names.values()):
        if column in labels or not _is_note(column):
            continue
        words = _words(column) - _NOTE_WORDS - _FILLER
        fitting = [label for label in labels if own[label] and own[label] <= words]
        owners = [label for label in fitting if not any(own[label] < own[o] for o in fitting)]
        if not owners and (not words or column in said):
            owners = list(labels)
        for label in owners:
            notes[label].append(column)
        if owners:
            source.found.read_as([column], "note")
        if len(owners) > 1:
            heading = source.found.heading(column)
            source.found.remark(f"The column {heading} is kept as a note on each label in its row.")
    return notes


def is_band(text: str, source: Source, spec: RubricSpec) -> bool:
    """Whether the text names a band, or the user has given it one."""
    words = VERDICT_WORDS if len(spec.bands) == 2 else {}
    names = [*(band.name for band in spec.bands), *source.values, *words]
    return len(text) <= 60 and value_key(text) in map(value_key, names)


def band_names(spec: RubricSpec) -> str:
    return ", ".join(band.name for band in spec.bands)


def _holding_labels(texts: Texts, source: Source, spec: RubricSpec) -> list[str]:
    """The columns in which a band is named, or that hold mostly scores."""
    return [
        column
        for column, some in texts.items()
        if column not in (*COLUMNS.known, "annotation_id")
        and not case_columns.COLUMNS.means_something(column)
        and not _is_note(column)
        # By a majority, so that one slip is refused with its row and does not lose the column.
        and (_names_a_band(some, source, spec) or 2 * len(_scores(some)) > len(some))
    ]


def _is_doubtful(
    column: str, found: list[str], texts: Texts, source: Source, spec: RubricSpec
) -> bool:
    """Whether a column may not be a reviewer's, judging by its heading or its unusual values."""
    if any(map(_NO_PERSON.fullmatch, _words(column))) and "@" not in column:
        return True
    own, others = texts[column], [texts[other] for other in found if other != column]
    if _names_a_band(own, source, spec):
        strange = [text for text in own if not is_band(text, source, spec) and not _scores([text])]
        return len(strange) > 1
    if any(_names_a_band(some, source, spec) for some in others):
        return True
    # Doubtful: this column has many values and none is over 5, while another column goes higher.
    highest = max((score for some in others for score in _scores(some)), default=0)
    return len(own) > 2 and max(_scores(own)) <= 5 < highest


def _names_a_band(texts: Iterable[str], source: Source, spec: RubricSpec) -> bool:
    return any(is_band(text, source, spec) for text in texts)


def _scores(texts: Iterable[str]) -> list[float]:
    return [number for number in map(as_number, texts) if number is not None and 0 <= number <= 10]


def _is_note(column: str) -> bool:
    return not _NOTE_WORDS.isdisjoint(_words(column))


def _words(column: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", column))


def _said(source: Source) -> dict[str, str | None]:
    headings = list(source.found.names)
    return dict(zip(headings, COLUMNS.mapped(source.mapping).said(headings), strict=True))


def _mapped_to(meaning: str, source: Source) -> list[str]:
    return [source.found.names[heading] for heading, to in _said(source).items() if to == meaning]
