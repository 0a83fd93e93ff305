"""Which of a file's columns hold people's labels under one known rubric, and their notes."""

from collections.abc import Sequence

from exchange.files.verdicts import VERDICT_WORDS, value_key
from exchange.reading.columns import Column, ratings_meant
from exchange.reading.headings import AUTHOR, NOTE, RATING, owner_of
from exchange.tables.columns import ASK, IGNORE, KEEP
from exchange.tables.rows import as_number
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from labeling.rubrics.spec import RubricSpec


class Reviewers:
    def __init__(self, free: Sequence[Column], source: Source, spec: RubricSpec) -> None:
        """`free` are the columns that have no documented meaning."""
        self.source, self.spec, self.bands = source, spec, band_keys(source, spec)
        self.band_names = ", ".join(band.name for band in spec.bands)
        # By a majority, so that one slip is refused with its row and does not lose the column.
        self.rated = [
            c
            for c in free
            if not c.is_note and (c.values & self.bands or 2 * len(_scores(c)) > len(c.values))
        ]
        self.on_the_rubric = [column for column in self.rated if column.is_about(spec.id)]

    def only_column(self, rival: Column | None) -> Column:
        """In a file with a label a row. `rival` is a `label` that may be the task's own."""
        source, found = self.source, self.source.found
        fitting = [rival, *self.rated] if rival else self.on_the_rubric or self.rated
        fitting = [c for c in fitting if owner_of(c.heading) != "score"] or fitting
        if not fitting:
            raise Refused(
                f"{source.name}: no column named label, with {self.band_names}. "
                "Rename or map a column to label."
            )
        headings = ", ".join(column.heading for column in fitting)
        if fitting[1:] or owner_of(headings) == "score":
            found.read_as((column.name for column in fitting), ASK)
            raise Refused(
                f"{source.name}: which column holds the reviewers' answers? "
                f"Map one of {headings} to label."
            )
        found.remark(f"Read the column {headings} as label.")
        found.read_as([fitting[0].name], "label")
        return fitting[0]

    def people(self, said: list[Column]) -> list[Column]:
        """In a file with a reviewer a column. It marks those that have to be asked about."""
        named = [column for column in self.on_the_rubric if owner_of(column.heading) != "score"]
        # Beside `human_facts`, which names the rubric, `human_tone` is another criterion.
        others = [c for c in self.rated if named and c.own_criterion and c not in named]
        people = [column for column in self.rated if column not in others and column not in said]
        if not people and not said:
            raise Refused(
                f"{self.source.name}: no columns named reviewer and label, and none that holds a "
                f"reviewer's labels ({self.band_names})."
            )
        everyone = [*people, *said]
        criteria = {column.own_criterion for column in everyone}
        is_taken = self.source.reviewer and len(everyone) == 1
        for column in everyone:
            is_other = column not in named and bool(
                named or (column.own_criterion and criteria - {column.own_criterion})
            )
            is_doubtful = is_other or not column.may_be_a_person or self._is_unlike(column)
            is_asked = is_doubtful and column not in said and not is_taken
            self.source.found.read_as([column.name], ASK if is_asked else KEEP)
        return everyone

    def refuse_unclear(self) -> None:
        if asked := self.source.found.unclear_columns():
            which = f"each of {' and '.join(asked)}" if asked[1:] else f"the column {asked[0]}"
            raise Refused(
                f"{self.source.name}: is {which} one person's own labels on {self.spec.id}? If so, "
                f"map it to {KEEP}; if not, to {IGNORE}."
            )

    def _is_unlike(self, column: Column) -> bool:
        others = [other for other in self.rated if other is not column]
        if column.values & self.bands:
            return len(column.values - self.bands - _scores(column).keys()) > 1
        if any(other.values & self.bands for other in others):
            return True
        # It has many values and none is over 5, while another column goes higher.
        highest = max((score for other in others for score in _scores(other).values()), default=0)
        return len(column.values) > 2 and max(_scores(column).values(), default=0) <= 5 < highest


def band_keys(source: Source, spec: RubricSpec) -> set[str]:
    """The values that name a band, or that the user has given one."""
    words = VERDICT_WORDS if len(spec.bands) == 2 else {}
    return set(map(value_key, [*(band.name for band in spec.bands), *source.values, *words]))


def notes_by_label(
    labels: list[Column], columns: Sequence[Column], source: Source
) -> dict[str, list[str]]:
    """A note that names none of the labels is left out, unless it is plain or mapped to note."""
    notes: dict[str, list[str]] = {label.name: [] for label in labels}
    for note in columns:
        is_said = note.name.partition(":")[0] == "note"
        if note in labels or not (note.is_note or is_said):
            continue
        owners, own = ratings_meant(note, labels), note.words - NOTE - RATING - AUTHOR - {"s"}
        is_theirs = set() < owners[0].words - RATING - AUTHOR <= own
        if is_said or (not own or is_theirs):
            source.found.read_as([note.name], "note")
            for label in owners if is_theirs else labels:
                notes[label.name].append(note.name)
            if labels[1:] and (owners[1:] or not is_theirs):
                source.found.remark(
                    f"The column {note.heading} is kept as a note on each label in its row."
                )
    return notes


def _scores(column: Column) -> dict[str, float]:
    numbers = ((value, as_number(value)) for value in column.values)
    return {value: n for value, n in numbers if n is not None and 0 <= n <= 10}
