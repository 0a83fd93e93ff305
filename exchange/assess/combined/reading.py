"""A reading: all that has to be decided about a team's files, as a plain value.

Making one stores nothing, and asks every open question in one refusal.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from exchange.assess.combined.columns import AGREEING, Column, Layout, refuse_preferences
from exchange.assess.combined.joining import unjoined_rows
from exchange.assess.combined.loading import TOO_LARGE, LoadedTable, keys_in
from exchange.assess.combined.ratings import Ratings, judge_ratings, label_ratings, strays_among
from exchange.files.labels import band_finder
from exchange.files.verdicts import NO_SCORE, Scale, are_numbers, in_order, value_key
from exchange.tables.columns import ASK
from exchange.tables.rows import Row
from goldsmith_core.errors import Refused
from labeling.cases.identity import digest_of
from labeling.rubrics.spec import RubricSpec

MOST_LABELS_AND_SCORES, MOST_CRITERIA = 200_000, 30
USUAL_CRITERION = "quality"  # for labels that name none
_AGREES = AGREEING | dict.fromkeys(["yes", "y", "true", "1", "correct", "right"], True)
_AGREES |= dict.fromkeys(["no", "n", "false", "0", "incorrect", "wrong"], False)

# For a criterion's id, and whether it is the only one: the rubric that the team wrote for it.
OwnRubric = Callable[[str, bool], RubricSpec | None]


@dataclass(frozen=True)
class Rater:
    """A column of labels or scores."""

    file: int
    column: str
    name: str  # of the person or the judge, unless each row gives one
    notes: list[str]  # the columns that hold its reasons
    meanings: dict[str, float]  # by `rating_key`: a band's position, or a score from 0 to 1
    threshold: float = 0  # a judge's: the score from which it passes an answer
    agrees: bool = False  # a person's: 1 then means that the judge's verdict is right


@dataclass(frozen=True)
class Criterion:
    id: str
    name: str
    bands: tuple[str, ...]  # their names, from the worst
    pass_line: int  # the position of the lowest acceptable band
    people: list[Rater]
    judges: list[Rater]


@dataclass(frozen=True)
class TableReading:
    holds: list[dict[str, str]]  # for each file, what each column holds
    key: tuple[str, ...]  # the fields that join the files
    criteria: list[Criterion]
    left_out: frozenset[str]  # rows, by where they stand
    line: str  # all of it in words


class _Part(NamedTuple):
    """A column's rows about one criterion."""

    column: Column
    heading: str
    rows: list[Row]
    values: set[str]


def criterion_id(name: str) -> str:
    slug = re.sub(r"[^a-z0-9_-]+", "_", name.lower()).strip("_-")
    if name.isascii() and len(slug) <= 40 and (slug or not name):
        return slug or USUAL_CRITERION
    return f"{slug[:30] or 'criterion'}-{digest_of({'': name.lower()})[:6]}"


def make_reading(tables: Sequence[LoadedTable], own_rubric: OwnRubric) -> TableReading:
    for table in tables:
        refuse_preferences(table)
    return _Maker(Layout(tables)).reading(own_rubric)


class _Maker:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.questions = layout, list(layout.questions)
        self.left_out: set[str] = set()
        self.names: dict[str, str] = {}  # of criteria, by id

    def reading(self, own_rubric: OwnRubric) -> TableReading:
        layout = self.layout
        rated = [*layout.people, *layout.having("score")]
        if sum(c.table.counts[c.name].total() for c in rated) > MOST_LABELS_AND_SCORES:
            raise Refused(
                f"{layout.tables[0].source.name} has more than the limit of "
                f"{MOST_LABELS_AND_SCORES:,} labels and scores. {TOO_LARGE}"
            )
        doubts = layout.having(ASK)
        if layout.key and all(column.rates for column in doubts):
            self.left_out.update(unjoined_rows(layout))
        people, judges = self._parts(layout.people), self._parts(layout.having("score"))
        criteria = [
            self._criterion(id, parts, judges.pop(id, []), own_rubric(id, len(people) == 1))
            for id, parts in people.items()
        ]
        for column in (c for c in doubts if c.rates or (c.may_rate and not people)):
            # Whoever's it turns out to be, this will have to be known too.
            with self._asking():
                label_ratings(column.table.source, column.heading, column.values)
        if self.questions:
            for part in (part for parts in judges.values() for part in parts):
                with self._asking():
                    judge_ratings(part.column.table.source, part.heading, part.values, None)
            for table in layout.tables:
                with self._asking():
                    table.source.refuse_unusable()
            raise Refused("\n".join(self.questions))
        name = layout.tables[0].source.name
        if not criteria:
            raise Refused(f"{name} holds no label: its column of labels is empty.")
        for id, parts in judges.items():
            parts[0].column.table.found.remark(f"Left out the scores on {id}: it has no labels.")
        has_answers = layout.having("actual_output") or layout.having("turns")
        if not (has_answers or any(criterion.judges for criterion in criteria)):
            raise Refused(
                f"{name} has labels, but no answers and no judge's scores. If its cases are "
                "in a project already, bring it in with `import labels`."
            )
        holds = [
            {c.name: c.holds or ASK for c in layout.columns if c.table is table}
            for table in layout.tables
        ]
        line = self._line(criteria)
        return TableReading(holds, layout.key, criteria, frozenset(self.left_out), line)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except Refused as question:
            self.questions += [str(question)] if str(question) not in self.questions else []

    def _parts(self, columns: list[Column]) -> dict[str, list[_Part]]:
        parts = defaultdict(list)
        for column in columns:
            rows, usable = self._rows_by_criterion(column), self._usable(column)
            values = {id: keys_in(its, column.name) & usable for id, its in rows.items()}
            # Criteria that share a column need not share a scale.
            alike = len({_kind_of(some) for some in values.values() if some}) <= 1
            for id in (id for id in rows if values[id]):
                heading = column.heading if alike else f"{column.heading} for {id}"
                parts[id].append(_Part(column, heading, rows[id], usable if alike else values[id]))
        if len(parts) > MOST_CRITERIA:
            raise Refused(f"There are {len(parts):,} criteria, and the limit is {MOST_CRITERIA}.")
        return dict(parts)

    def _rows_by_criterion(self, column: Column) -> dict[str, list[Row]]:
        naming = [] if column.criterion else self.layout.having("criterion", column.table)
        by_name: dict[str, list[Row]] = defaultdict(list)
        rows: dict[str, list[Row]] = defaultdict(list)
        for row in column.table.rows:
            name = row.text(naming[0].name) if naming else column.criterion
            if naming and not name:
                self._reject(column.table, row, f"no {naming[0].heading}")
            else:
                by_name[name].append(row)
        for name, its in by_name.items():
            self.names.setdefault(id := criterion_id(name), name or id)
            rows[id] += its
        return rows

    def _usable(self, column: Column) -> set[str]:
        """A column's values, less those that are no rating, which are named."""
        table, counts = column.table, column.table.counts[column.name]
        what = "score" if column.holds == "score" else "label"
        errors = set(map(value_key, NO_SCORE)) if what == "score" else set()
        if none := in_order(counts.keys() & table.no_label):
            table.found.remark(f"In {column.heading}, read {', '.join(none)} as no {what}.")
        values = counts.keys() - table.no_label - errors
        if not values:
            table.found.remark(f"The column {column.heading} holds no {what}.")
        strays = set() if table.source.scale else strays_among({v: counts[v] for v in values})
        for stray in strays:
            cause = f"{column.heading} is {stray}, far outside the scale of its other rows"
            self._reject_value(column, table.rows, stray, cause)
        return values - strays

    def _reject_value(self, column: Column, rows: list[Row], value: str, cause: str) -> None:
        for row in rows:
            if value in keys_in([row], column.name):
                self._reject(column.table, row, cause)

    def _reject(self, table: LoadedTable, row: Row, cause: str) -> None:
        if row.where not in self.left_out:
            self.left_out.add(row.where)
            table.found.reject(row.where, str(row.refusal(cause)))

    def _criterion(
        self, id: str, people: list[_Part], judges: list[_Part], rubric: RubricSpec | None
    ) -> Criterion:
        labels = [part for part in people if part.column.holds == "label"]
        agreeing = [part for part in people if part.column.holds == "agrees"]
        bands, line = ("fail", "pass"), 1
        meanings: dict[Column, dict[str, float]] = {}
        scale = None
        if rubric and self._names_bands(rubric, labels):
            meanings = {part.column: self._bands_of(part, rubric) for part in labels}
        elif found := self._label_ratings(labels):
            scale = next(iter(found.values()))
            failing = sum(not scale.passes(step) for step in scale.steps)
            is_shared = all(ratings == scale for ratings in found.values()) and not agreeing
            is_graded = len({value for part in labels for value in part.values}) > 2
            if is_shared and is_graded and not rubric and 0 < failing < len(scale.steps):
                meanings = {c: {step: at for at, step in enumerate(scale.steps)} for c in found}
                return self._with(id, scale.steps, failing, people, meanings, judges, scale)
            meanings = {c: {v: r.passes(v) for v in r.scores} for c, r in found.items()}
        for part in agreeing:
            self._check_agreement(part, judges, rubric)
            meanings[part.column] = {v: _AGREES[v] for v in part.values & _AGREES.keys()}
        if rubric:
            names = tuple(band.name for band in rubric.bands)
            return self._with(id, names, rubric.pass_line, people, meanings, judges, scale)
        return self._with(id, bands, line, people, meanings, judges, scale)

    def _with(
        self,
        id: str,
        bands: tuple[str, ...],
        pass_line: int,
        people: list[_Part],
        meanings: dict[Column, dict[str, float]],
        judges: list[_Part],
        scale: Ratings | None,
    ) -> Criterion:
        raters = [self._rater(part, people, meanings.get(part.column, {})) for part in people]
        judged = []
        for part in judges:
            with self._asking():
                self._check_one_scale(part)
                source = part.column.table.source
                ratings = judge_ratings(source, part.heading, part.values, scale)
                if unread := ", ".join(sorted(part.values - ratings.scores.keys())[:10]):
                    source.found.remark(f"In {part.heading}, read {unread} as no score.")
                judged.append(self._rater(part, judges, ratings.scores, ratings.threshold))
        return Criterion(id, self.names[id], bands, pass_line, raters, judged)

    def _check_one_scale(self, part: _Part) -> None:
        """Judges that share a column share its threshold."""
        table, rows = part.column.table, defaultdict(list)
        for naming in self.layout.having("judge", table):
            for row in part.rows:
                rows[row.text(naming.name)].append(row)
        own = (keys_in(its, part.column.name) & part.values for its in rows.values())
        tops = [_kind_of(values) or 1 for values in own if values]
        if len({(top > 1, top > 10) for top in tops}) > 1 and not table.source.scale:
            raise Refused(
                f"{table.source.name}: the judges in {part.heading} seem to score on different "
                "scales. Give each its own column, or name the one scale with --scale."
            )

    def _rater(
        self, part: _Part, among: list[_Part], meanings: dict[str, float], threshold: float = 0
    ) -> Rater:
        column, source = part.column, part.column.table.source
        name, is_person = column.heading, column.holds != "score"
        if Counter(other.column.name for other in among)[column.name] > 1:
            name = PurePath(source.name).stem
            if sum(PurePath(o.column.table.source.name).stem == name for o in among) > 1:
                name = f"{source.name} {column.heading}"
        elif is_person and len(among) == 1 and source.reviewer:
            name = source.reviewer
        elif is_person and name.casefold() == "label":
            name = "reviewer"
        kept = {v: to for v, to in meanings.items() if v not in column.table.no_label}
        file, notes = self.layout.tables.index(column.table), self.layout.notes_on(column)
        return Rater(file, column.name, name, notes, kept, threshold, column.holds == "agrees")

    def _label_ratings(self, labels: list[_Part]) -> dict[Column, Ratings]:
        every_value = {value for part in labels for value in part.values}
        found = {}
        for column, heading, _, values in labels:
            # Reviewers on one scale share it, even if one of them never gave its lowest rating.
            with self._asking():
                own = every_value if are_numbers(every_value) else values
                found[column] = label_ratings(column.table.source, heading, own)
        return found

    def _names_bands(self, rubric: RubricSpec, labels: list[_Part]) -> bool:
        """Whether the labels are read as `import labels` reads them, rather than as verdicts."""
        if not labels:
            return True
        source, bands = labels[0].column.table.source, [band.name for band in rubric.bands]
        unknown = {value for part in labels for value in part.values}
        unknown -= set(map(value_key, [*bands, *source.values]))
        if len(bands) == 2 or not unknown:
            return not unknown
        if are_numbers(unknown) and max(map(float, unknown)) <= 5:  # they may be stars
            source.found.unclear_values = in_order(unknown)[:20]
            self.questions.append(
                f"{source.name}: which band of {rubric.id} ({', '.join(bands)}) does "
                f"each of these mean: {', '.join(source.found.unclear_values)}?"
            )
        return True

    def _bands_of(self, part: _Part, rubric: RubricSpec) -> dict[str, float]:
        band_for = band_finder(part.column.table.source, rubric)
        bands: dict[str, float] = {}
        causes = {}
        for value in in_order(part.values):
            try:
                bands[value] = band_for(value)
            except Refused as refusal:
                causes[value] = str(refusal).removesuffix(".")
        for row in part.rows if causes else ():
            for value in keys_in([row], part.column.name) & causes.keys():
                self._reject(part.column.table, row, causes[value])
        return bands

    def _check_agreement(self, part: _Part, judges: list[_Part], rubric: RubricSpec | None) -> None:
        column, table = part.column, part.column.table
        said = f"{table.source.name}: {column.heading} says whether a person agrees with a judge"
        named_apart = any(
            judge.column.table is not table and self.layout.having("judge", judge.column.table)
            for judge in judges
        )
        if len(judges) != 1 or named_apart:
            table.found.wanted["score"] = [judge.column.heading for judge in judges]
            self.questions.append(f"{said}. Which one column holds the verdict that they saw?")
        if rubric and len(rubric.bands) > 2:
            self.questions.append(f"{said}, which gives pass or fail, and no band of {rubric.id}.")
        for value in in_order(part.values - _AGREES.keys())[:20]:
            cause = f"{column.heading} is {value}, which says neither yes nor no"
            self._reject_value(column, part.rows, value, cause)

    def _line(self, criteria: list[Criterion]) -> str:
        layout = self.layout

        def named(column: Column) -> str:
            file = PurePath(column.table.source.name).name
            return f"{file}:{column.heading}" if layout.several else column.heading

        def listed(columns: list[Column]) -> str:
            return ", ".join(named(column) for column in columns if column.values)

        parts = [
            ("people's labels in", listed(layout.having("label"))),
            ("people's agreement with the judge in", listed(layout.having("agrees"))),
            ("the judge in", listed(layout.having("score"))),
            ("the judge's name in", listed(layout.having("judge"))),
            ("criteria:", ", ".join(c.id for c in criteria if c.id != USUAL_CRITERION)),
        ]
        files = " and ".join(PurePath(table.source.name).name for table in layout.tables)
        joined = f", joined by {'id' if layout.key == ('id',) else 'text'}" * layout.several
        seen = " These people saw the verdict, so their labels are not blind."
        read = "; ".join(f"{what} {where}" for what, where in parts if where)
        return f"Read {files}{joined}: {read}.{seen if layout.having('agrees') else ''}"


def _kind_of(values: set[str]) -> float | None:
    """The top of their scale, or None for words."""
    with suppress(ValueError):
        return Scale.around(list(map(float, values))).best
    return None
