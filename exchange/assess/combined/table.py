"""Applying a reading: from rows to cases, each with its labels and scores. It decides nothing."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from accounts.models import Project
from exchange.assess.combined.earlier_answers import add_earlier, shapes_of
from exchange.assess.combined.joining import Key, key_of
from exchange.assess.combined.loading import COLUMNS, LoadedTable, check_size, rating_key
from exchange.assess.combined.making import make_reading
from exchange.assess.combined.reading import (
    Criterion,
    OwnRubric,
    Rater,
    TableReading,
    criterion_id,
)
from exchange.files.cases import CaseRow, case_of, with_empty_answer
from exchange.files.labels import LabelRow, person_named, reviewer_named
from exchange.files.scores import ScoreRow
from exchange.files.verdicts import ratings_in
from exchange.kept_readings import kept
from exchange.reading.places import recall_place
from exchange.tables.columns import KEEP, letters
from exchange.tables.rows import Row, trimmed
from exchange.tables.source import Findings, Source
from goldsmith_core.errors import Refused
from labeling.cases.content import FIELDS
from labeling.cases.identity import digest_of
from labeling.models.cases import SPLITS_OF_EVIDENCE
from metrics.stats.thresholds import passes

NO_QUESTION = "No question was given. Case "  # and its id, since DeepEval needs an input
MOST_RATINGS = 50  # in one list
MOST_JUDGES = 50  # of one criterion
_OF_A_CASE = (*FIELDS, "id", "group")


@dataclass
class Rated:
    """What people and judges said on one criterion. Cases go by their id."""

    criterion: Criterion
    labels: dict[str, dict[str, LabelRow]] = field(default_factory=dict)  # by case, then person
    scores: dict[str, dict[str, ScoreRow]] = field(default_factory=dict)  # by judge, then case
    thresholds: dict[str, float] = field(default_factory=dict)  # by judge


@dataclass
class CombinedTable:
    sources: Sequence[Source]
    reading: TableReading
    has_questions: bool  # if not, each case's input is a stand-in
    cases: dict[str, CaseRow]
    rated: list[Rated]

    @property
    def to_label(self) -> bool:
        return self.sources[0].to_label


class _Said(NamedTuple):
    """One row's labels and scores on one criterion."""

    rated: Rated
    labels: list[tuple[Rater, LabelRow]]
    scores: list[tuple[str, Rater, ScoreRow]]


def read_combined(
    sources: Sequence[Source], own_rubric: OwnRubric, project: Project | None
) -> CombinedTable:
    """Make the reading, with the project's earlier answers, and apply it. It stores nothing."""
    answers = list(project.kept_readings.values_list("answers", flat=True)) if project else []
    for source in sources:
        check_size(source.name, source.file.seek(0, io.SEEK_END))
        recall_place(source, COLUMNS, [each for each in answers if "about" not in each])
    tables = _loaded(sources)
    earlier = [kept(project, shape) if project else {} for shape in shapes_of(sources)]
    if any(list(map(add_earlier, sources, earlier, [s.found.columns for s in sources]))):
        tables = _loaded(sources)
        sources[0].found.remark("Used the project's earlier answers about these headings.")
    reading = make_reading(tables, own_rubric)
    sources[0].found.remarks = {reading.line: None} | sources[0].found.remarks
    return _Applier(tables, reading).table()


def _loaded(sources: Sequence[Source]) -> list[LoadedTable]:
    tables, refusals = [], []
    for source in sources:
        source.found, source.is_joined = Findings(), len(sources) > 1
        try:
            tables.append(LoadedTable(source))
        except Refused as refusal:
            refusals.append(str(refusal))
    if refusals:
        raise Refused("\n".join(refusals))
    found = {letters(heading) for source in sources for heading in source.found.columns}
    for heading in (h for source in sources for h in source.mapping if letters(h) not in found):
        raise Refused(f"None of the files has a column {heading} to map.")
    return tables


class _Applier:
    def __init__(self, tables: list[LoadedTable], reading: TableReading) -> None:
        self.tables, self.reading = tables, reading
        self.named = [{to: name for name, to in reversed(h.items())} for h in reading.holds]
        held = {meaning for holds in reading.holds for meaning in holds.values()}
        self.has_questions = not held.isdisjoint(("input", "turns"))
        self.has_answers = "actual_output" in held
        self.rated = [Rated(criterion) for criterion in reading.criteria]
        self.cases: dict[str, CaseRow] = {}
        self.agreements: list[tuple[Rated, str, LabelRow]] = []  # each with the judge it is about
        self.digests: dict[str, str] = {}
        self.times_labelled: Counter[tuple[str, ...]] = Counter()

    def table(self) -> CombinedTable:
        sources = [table.source for table in self.tables]
        for rows in self._answers():
            file, first = rows[0]
            with sources[file].rejecting(first.where):
                case = self._case(rows)
                said = [(at, row, list(self._said(at, row))) for at, row in rows]
                case = case._replace(key=self._unique(case, *said[0]))
                self.cases.setdefault(case.key, case)
                for each in (each for _, _, some in said for each in some):
                    self._add(case.key, each)
        for rated, judge, label in self.agreements:
            score = rated.scores.get(judge, {}).get(label.case)
            if score and score.score is not None:
                passed = bool(passes(score.score, rated.thresholds[judge]))
                _add_label(rated, label.case, label, int(passed == bool(label.band)))
            else:
                note = "Rows that agree or disagree with no verdict, and so have no label: {count}."
                sources[0].found.notes[note] += 1
        if not self.has_questions:
            sources[0].found.remark("The file has no questions, so each case is named by its id.")
        labelled = [each for each in self.rated if each.labels or sources[0].to_label]
        return CombinedTable(sources, self.reading, self.has_questions, self.cases, labelled)

    def _answers(self) -> list[list[tuple[int, Row]]]:
        """The rows that are joined, each with its file. In one file, each row stands alone."""
        groups: dict[Key | int, list[tuple[int, Row]]] = defaultdict(list)
        for file, table in enumerate(self.tables):
            key = [self.named[file][name] for name in self.reading.key]
            for place, row in enumerate(table.rows):
                if row.where not in self.reading.left_out:
                    groups[key_of(row, key) if key else place].append((file, row))
        return list(groups.values())

    def _case(self, rows: list[tuple[int, Row]]) -> CaseRow:
        values: dict[str, Any] = {}
        for file, row in rows:
            for name, value in row.values.items():
                meaning, own = self.reading.holds[file][name], name.removeprefix("metadata.")
                if meaning == KEEP:
                    is_taken = own in (*_OF_A_CASE, "split") or own.startswith("gold.")
                    meaning = f"original_{own}" if is_taken else own
                elif meaning not in _OF_A_CASE:
                    continue
                if values.get(meaning) is None:
                    values[meaning] = value
        where, source = rows[0][1].where, self.tables[rows[0][0]].source
        if self.has_answers:
            values.setdefault("actual_output", None)
        if not self.has_questions:
            answer = trimmed(values.get("actual_output"))
            unnamed = digest_of({"": answer})[:8] if answer else where.rpartition(" ")[2]
            values["input"] = NO_QUESTION + (trimmed(values.get("id")) or unnamed)
        case = case_of(with_empty_answer(Row(where, values), source), source)
        if not source.to_label:
            return case._replace(split="tune")
        slices = dict(case.slices)
        if slices.get("original_split") in SPLITS_OF_EVIDENCE:
            return case._replace(split=slices.pop("original_split"), slices=slices)
        return case  # the import draws its split

    def _cell(self, file: int, row: Row, meaning: str) -> str:
        return row.text(self.named[file].get(meaning, ""))

    def _said(self, file: int, row: Row) -> Iterator[_Said]:
        about = self._cell(file, row, "criterion")
        for rated in self.rated:
            if about and criterion_id(about) != rated.criterion.id:
                continue
            people = [rater for rater in rated.criterion.people if rater.file == file]
            labels = [(r, label) for r in people for label in self._labels(row, r, len(people))]
            judges = [rater for rater in rated.criterion.judges if rater.file == file]
            scores = [(self._judge(row, r, judges), r, self._score(row, r)) for r in judges]
            yield _Said(rated, labels, scores)

    def _labels(self, row: Row, rater: Rater, columns: int) -> Iterator[LabelRow]:
        given = row.values.get(self.named[rater.file].get("reviewer", "")) if columns == 1 else None
        who, ratings = Row(row.where, {"reviewer": given}), ratings_in(row, rater.column)
        if len(ratings) > MOST_RATINGS:
            heading = self.tables[rater.file].headings[rater.column]
            raise row.refusal(f"{heading} has more than the limit of {MOST_RATINGS} ratings")
        is_list = len(ratings) > 1 or isinstance(row.values.get(rater.column), list)
        person = "" if isinstance(given, str | int) and who.text("reviewer") else rater.name
        for place, rating in enumerate(ratings, 1):
            if (band := rater.meanings.get(rating_key(rating))) is not None:
                name = reviewer_named(who, person, place if is_list else None)
                note = _prose(row, rater, place)
                yield LabelRow(row.where, "", name, int(band), note, rater.agrees)

    def _judge(self, row: Row, rater: Rater, judges: list[Rater]) -> str:
        named = self._cell(rater.file, row, "judge")
        return f"{named} {rater.name}".strip() if judges[1:] or not named else named

    def _score(self, row: Row, rater: Rater) -> ScoreRow:
        given = ratings_in(row, rater.column)
        if len(given) > 1:
            heading = self.tables[rater.file].headings[rater.column]
            raise row.refusal(f"{heading} holds several scores")
        score = rater.meanings.get(rating_key("".join(given)))
        return ScoreRow(row.where, "", score, reason=_prose(row, rater, 1))

    def _unique(self, case: CaseRow, file: int, row: Row, said: list[_Said]) -> str:
        """Two rows are one case if they have the same id and text, and differ in who rated what."""
        key, notes = case.key, self.tables[file].found.notes
        if self.digests.setdefault(key, case.digest) != case.digest:
            key = f"{key}-{case.digest[:8]}"
            notes["Rows that reuse an id for other text, each given its own id: {count}."] += 1
        judge = self._cell(file, row, "judge")
        raters = {
            (key, each.rated.criterion.id, judge, person_named(label.reviewer))
            for each in said
            for _, label in each.labels
        }
        self.times_labelled.update(raters)
        if (times := max(map(self.times_labelled.__getitem__, raters), default=1)) == 1:
            return key
        notes["Rows that repeat a labelled case, each kept as its own case: {count}."] += 1
        return f"{key}-{times}"

    def _add(self, key: str, said: _Said) -> None:
        rated = said.rated
        for judge, rater, score in said.scores:
            rated.thresholds[judge] = rater.threshold
            if len(rated.thresholds) > MOST_JUDGES:
                raise Refused(f"There are more than the limit of {MOST_JUDGES} judges.")
            scores = rated.scores.setdefault(judge, {})
            # With a row for each reviewer, only one of them may hold the score.
            if key not in scores or scores[key].score is None:
                scores[key] = ScoreRow(score.where, key, score.score, reason=score.reason)
            elif score.score not in (None, scores[key].score):
                raise Refused(f"{score.where}: an earlier row has another score from {judge}.")
        for rater, label in said.labels:
            if rater.agrees:
                judge = said.scores[0][0] if said.scores else rated.criterion.judges[0].name
                keyed = LabelRow(label.where, key, label.reviewer, label.band, label.note, True)
                self.agreements.append((rated, judge, keyed))
            else:
                _add_label(rated, key, label, label.band)


def _add_label(rated: Rated, key: str, label: LabelRow, band: int) -> None:
    """With a row for each judge, a person's label stands in each of them."""
    new = LabelRow(label.where, key, label.reviewer, band, label.note, label.sighted)
    if rated.labels.setdefault(key, {}).setdefault(person_named(new.reviewer), new).band != band:
        raise Refused(f"{new.where}: an earlier row has another label from {new.reviewer}.")


def _prose(row: Row, rater: Rater, place: int) -> str:
    """The notes or reasons on one rating. Beside a list of ratings they may be a list too."""
    parts: list[str] = []
    for name in rater.notes:
        value = row.values.get(name)
        if isinstance(value, list) and isinstance(row.values.get(rater.column), list):
            parts += map(trimmed, value[place - 1 : place])
        else:
            parts.append(row.prose(name))
    return "\n\n".join(dict.fromkeys(filter(None, parts)))
