"""From the rows of a combined table to cases, each with its labels and its judges' scores."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, islice
from typing import NamedTuple

from exchange.assess.combined.columns import COLUMNS, Layout, columns_needing
from exchange.assess.combined.ratings import Ratings, judge_ratings, label_ratings
from exchange.files.cases import CaseRow, case_of, with_empty_answer
from exchange.files.labels import band_finder, person_named, reviewer_named
from exchange.files.verdicts import NO_SCORE, are_numbers, in_order, ratings_in, value_key
from exchange.tables.columns import KEEP, Columns
from exchange.tables.reader import read_rows
from exchange.tables.rows import Row, trimmed
from exchange.tables.source import Findings, Source
from exchange.tools import openai
from goldsmith_core.errors import Refused
from goldsmith_core.numbering import numbered_names
from labeling.cases.content import FIELDS
from labeling.cases.identity import digest_of
from labeling.rubrics.spec import RubricSpec

# The table is held in memory, and stored in one transaction.
MOST_ROWS, MOST_BYTES = 10_000, 50_000_000
MOST_LABELS_AND_SCORES = 200_000
TOO_LARGE = "Assess a random sample of it, or bring it in with `import`."
NO_QUESTION = "No question was given. Case "  # and its id, since DeepEval needs an input
MOST_RATINGS = 50  # in one list


class GivenLabel(NamedTuple):
    reviewer: str
    band: int  # its position, from 0 for the worst
    note: str


class GivenScore(NamedTuple):
    score: float | None  # none where the judge gave none
    reason: str


class RatedCase(NamedTuple):
    case: CaseRow
    labels: list[GivenLabel]
    scores: dict[str, GivenScore]  # by judge


@dataclass
class CombinedTable:
    bands: tuple[str, ...]  # their names, from the worst
    pass_line: int  # the position of the lowest acceptable band
    thresholds: dict[str, float]  # by judge: the 0–1 score from which it passes an answer
    has_questions: bool  # if not, each case's input is a stand-in
    rows: list[RatedCase] = field(default_factory=list)


def read_combined(source: Source, rubric: RubricSpec | None = None) -> CombinedTable:
    """Without a rubric, the bands are fail and pass, or else the file's own ratings."""
    rows = _rows(source)
    values = _values(rows)
    prose = {name for row in rows for name, cell in row.values.items() if _is_prose(cell)}
    layout = Layout(source, values, prose)
    _check_count(source, rows, layout.having("label") + layout.having("score"))
    reader = _RowReader(source, layout, values, rubric)
    thresholds = {judge: ratings.threshold for judge, (_, ratings) in reader.judges.items()}
    table = CombinedTable(reader.bands, reader.pass_line, thresholds, reader.has_questions)
    ids = _Ids(source)
    for row in rows:
        with source.rejecting(row.where):
            table.rows.append(ids.made_unique(reader.read(row)))
    return table


def check_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise Refused(f"{name} is larger than the limit of 50 MB for one table. {TOO_LARGE}")


def _check_count(source: Source, rows: list[Row], columns: list[str]) -> None:
    counts = accumulate(len(_ratings(row, column)) for row in rows for column in columns)
    if any(count > MOST_LABELS_AND_SCORES for count in counts):
        raise Refused(
            f"{source.name} has more than the limit of {MOST_LABELS_AND_SCORES:,} labels and "
            f"scores. {TOO_LARGE}"
        )


def _ratings(row: Row, column: str) -> list[str]:
    with suppress(Refused):  # a text that only starts like a list
        return list(filter(None, ratings_in(row, column)))
    return [row.text(column)]


def _rows(source: Source) -> list[Row]:
    check_size(source.name, source.file.seek(0, io.SEEK_END))

    def read(columns: Columns) -> list[Row]:
        return list(islice(read_rows(source, columns, openai.cases), MOST_ROWS + 1))

    try:
        rows = read(COLUMNS)
    except Refused:
        if not source.found.lacks_columns:
            raise
        source.found = Findings()  # Read on, so that the question can offer the likely columns.
        rows = read(columns_needing([]))
    if len(rows) > MOST_ROWS:
        raise Refused(f"{source.name} has more than the limit of {MOST_ROWS:,} rows. {TOO_LARGE}")
    if not rows:
        source.refuse_unusable()
    return rows


def _is_prose(cell: object) -> bool:
    """Text with a space, or any text that is not ASCII, since some languages have no spaces."""
    return isinstance(cell, str) and (" " in cell.strip() or not cell.isascii())


def _values(rows: list[Row]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = defaultdict(set)
    seen: set[tuple[str, str]] = set()
    for row in rows:
        for column, cell in row.values.items():
            if (short := (column, repr(cell)[:200])) not in seen:
                seen.add(short)
                values[column].update(value_key(text[:100]) for text in _ratings(row, column))
    return dict(values)


class _RowReader:
    def __init__(
        self, source: Source, layout: Layout, values: dict[str, set[str]], rubric: RubricSpec | None
    ) -> None:
        self.source, self.layout = source, layout
        self.labels = [name for name in layout.having("label") if values.get(name)]
        self.questions = [f"{source.name}: {question}" for question in layout.questions()]
        if not self.labels:
            empty = f"{source.name} holds no label: its column of labels is empty."
            raise Refused("\n".join(self.questions or [empty]))
        self.bands: tuple[str, ...] = ("fail", "pass")
        self.pass_line = 1
        self.band_of: dict[str, Callable[[str], int]] = {}
        self.judges: dict[str, tuple[str, Ratings]] = {}  # each with its column
        labels = self._read_labels({name: values[name] for name in self.labels}, rubric)
        for name in layout.having("score"):
            if given := values.get(name, set()) - set(map(value_key, NO_SCORE)):
                self._asking(partial(self._read_judge, name, given, labels))
            else:
                source.found.remark(f"The column {source.found.heading(name)} holds no score.")
        if self.questions:
            raise Refused("\n".join(self.questions))
        self.has_questions = bool(layout.having("input") or layout.having("turns"))
        self.has_answers = bool(layout.having("actual_output"))
        self.reviewers = layout.having("reviewer") if len(self.labels) == 1 else []
        self.notes = layout.notes_on(self.labels, "note")
        self.notes |= layout.notes_on(layout.having("score"), "reason")
        if not self.has_questions:
            source.found.remark("The file has no questions, so each case is named by its id.")
        if not (self.judges or self.has_answers or layout.having("turns")):
            raise Refused(
                f"{source.name} has labels, but no answers and no judge's scores. If its cases are "
                "in a project already, bring it in with `import labels`."
            )

    def read(self, row: Row) -> RatedCase:
        scores = {judge: self._score(row, *column) for judge, column in self.judges.items()}
        return RatedCase(self._case(row), list(self._labels(row)), scores)

    def _asking(self, step: Callable[[], None]) -> None:
        """Collects the questions about all columns, so that they can be answered at once."""
        try:
            step()
        except Refused as question:
            self.questions += [str(question)] if str(question) not in self.questions else []

    def _read_labels(
        self, values: dict[str, set[str]], rubric: RubricSpec | None
    ) -> Ratings | None:
        every_value = set[str]().union(*values.values())
        if rubric and self._names_bands(rubric, every_value):
            self.band_of = dict.fromkeys(values, band_finder(self.source, rubric))
            return None
        found: dict[str, Ratings] = {}

        def read(name: str) -> None:
            # Reviewers on one scale share it, even if one of them never gave its lowest rating.
            own = every_value if are_numbers(every_value) else values[name]
            found[name] = label_ratings(self.source, self.source.found.heading(name), own)

        for name in values:
            self._asking(partial(read, name))
        first = next(iter(found.values()), None)
        alike = all(ratings == first for ratings in found.values())
        if first and alike and first.steps and len(every_value) > 2 and not rubric:
            line = sum(not first.passes(step) for step in first.steps)
            if 0 < line < len(first.steps):
                self.bands, self.pass_line = first.steps, line
                self.band_of = dict.fromkeys(found, lambda text: self.bands.index(value_key(text)))
                return first
        self.band_of = {name: partial(_verdict, ratings) for name, ratings in found.items()}
        return first

    def _names_bands(self, rubric: RubricSpec, values: set[str]) -> bool:
        """Whether the labels are read as `import labels` reads them, rather than as verdicts."""
        self.bands, self.pass_line = tuple(band.name for band in rubric.bands), rubric.pass_line
        unknown = values - set(map(value_key, [*self.bands, *self.source.values]))
        if len(self.bands) == 2 or not unknown:
            return not unknown
        if are_numbers(unknown) and max(map(float, unknown)) <= 5:  # they may be stars
            self.source.found.unclear_values = in_order(unknown)[:20]
            raise Refused(
                f"{self.source.name}: which band of {rubric.id} ({', '.join(self.bands)}) does "
                f"each of these mean: {', '.join(self.source.found.unclear_values)}?"
            )
        return True

    def _read_judge(self, name: str, values: set[str], labels: Ratings | None) -> None:
        heading = self.source.found.heading(name)
        wanted = re.sub(r"[^A-Za-z0-9_-]+", "-", heading).strip("_-")[:55] or "judge"
        judge = next(slug for slug in numbered_names(wanted) if slug not in self.judges)
        self.judges[judge] = name, (ratings := judge_ratings(self.source, heading, values, labels))
        if unread := sorted(values - ratings.scores.keys()):
            self.source.found.remark(f"In {heading}, read {', '.join(unread[:10])} as no score.")

    def _case(self, row: Row) -> CaseRow:
        values = {}
        for name, value in row.values.items():
            meaning = self.layout.holds[name]
            if meaning in (*FIELDS, "id", "group"):
                values[meaning] = value
            elif meaning == KEEP:
                own = name.removeprefix("metadata.")
                is_taken = own in (*FIELDS, "id", "group", "split") or own.startswith("gold.")
                values[f"original_{own}" if is_taken else own] = value
        if self.has_answers:
            values.setdefault("actual_output", None)
        if not self.has_questions:
            answer = trimmed(values.get("actual_output"))
            unnamed = digest_of({"": answer})[:8] if answer else row.where.rpartition(" ")[2]
            values["input"] = NO_QUESTION + (trimmed(values.get("id")) or unnamed)
        case = case_of(with_empty_answer(Row(row.where, values), self.source), self.source)
        return case._replace(split="tune")

    def _labels(self, row: Row) -> Iterator[GivenLabel]:
        given = row.values.get(self.reviewers[0]) if self.reviewers else None
        who = Row(row.where, {"reviewer": given})
        for column in self.labels:
            ratings, heading = ratings_in(row, column), self.source.found.heading(column)
            if len(ratings) > MOST_RATINGS:
                raise row.refusal(f"{heading} has more than the limit of {MOST_RATINGS} ratings")
            is_list = len(ratings) > 1 or isinstance(row.values.get(column), list)
            named = isinstance(given, str | int) and who.text("reviewer")
            usual = "reviewer" if heading.casefold() == "label" else heading
            person = "" if named else (len(self.labels) == 1 and self.source.reviewer) or usual
            for place, rating in enumerate(ratings, 1):
                if rating:
                    name = reviewer_named(who, person, place if is_list else None)
                    note = self._prose(row, column, place)
                    yield GivenLabel(name, self.band_of[column](rating), note)

    def _score(self, row: Row, column: str, ratings: Ratings) -> GivenScore:
        given = ratings_in(row, column)
        if len(given) > 1:
            raise row.refusal(f"{self.source.found.heading(column)} holds several scores")
        reason = self._prose(row, column, 1)
        return GivenScore(ratings.scores.get(value_key("".join(given))), reason)

    def _prose(self, row: Row, about: str, place: int) -> str:
        """The notes or reasons on one rating. Beside a list of ratings they may be a list too."""
        parts: list[str] = []
        for name in self.notes[about]:
            value = row.values.get(name)
            if isinstance(value, list) and isinstance(row.values.get(about), list):
                parts += map(trimmed, value[place - 1 : place])
            else:
                parts.append(row.prose(name))
        return "\n\n".join(dict.fromkeys(filter(None, parts)))


def _verdict(ratings: Ratings, text: str) -> int:
    return int(ratings.passes(value_key(text)))


class _Ids:
    """Two rows are one case if they have the same id and text, and different reviewers."""

    def __init__(self, source: Source) -> None:
        self.notes = source.found.notes
        self.digests: dict[str, str] = {}
        self.raters: dict[str, set[str]] = defaultdict(set)
        self.repeats: Counter[str] = Counter()

    def made_unique(self, row: RatedCase) -> RatedCase:
        key, raters = row.case.key, {person_named(label.reviewer) for label in row.labels}
        if self.digests.setdefault(key, row.case.digest) != row.case.digest:
            key = f"{key}-{row.case.digest[:8]}"
            self.notes["Rows that reuse an id for other text, each given its own id: {count}."] += 1
        if raters & self.raters[key]:
            self.repeats[key] += 1
            key = f"{key}-{self.repeats[key] + 1}"
            self.notes["Rows that repeat a labelled case, each kept as its own case: {count}."] += 1
        self.raters[key] |= raters
        return row._replace(case=row.case._replace(key=key))
