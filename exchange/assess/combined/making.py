"""Making a reading. It stores nothing, and asks every open question in one refusal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath

from exchange.assess.combined.columns import Layout, TableColumn, refuse_preferences
from exchange.assess.combined.joining import unjoined_rows
from exchange.assess.combined.layout import layout_of
from exchange.assess.combined.loading import TOO_LARGE, LoadedTable, keys_in
from exchange.assess.combined.parts import Part, Parts, kind_of
from exchange.assess.combined.ratings import Ratings, judge_ratings, label_ratings
from exchange.assess.combined.reading import Criterion, OwnRubric, Rater, TableReading, in_a_line
from exchange.files.labels import band_finder
from exchange.files.verdicts import are_numbers, in_order, value_key
from exchange.reading.columns import AGREEING
from exchange.tables.columns import ASK
from goldsmith_core.errors import Refused
from labeling.rubrics.spec import RubricSpec

MOST_LABELS_AND_SCORES = 200_000
_AGREES = AGREEING | dict.fromkeys(["yes", "y", "true", "1", "correct", "right"], True)
_AGREES |= dict.fromkeys(["no", "n", "false", "0", "incorrect", "wrong"], False)


def make_reading(tables: Sequence[LoadedTable], own_rubric: OwnRubric) -> TableReading:
    for table in tables:
        refuse_preferences(table)
    return _Maker(layout_of(tables)).reading(own_rubric)


def _refuse_labelled(layout: Layout) -> None:
    for column in (column for column in layout.people if column.values):
        raise Refused(
            f"{column.table.source.name} has people's labels in {column.heading}. To label its "
            "answers afresh, leave that column out."
        )


class _Maker:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.questions = layout, list(layout.questions)
        self.parts = Parts(layout)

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
            self.parts.left_out.update(unjoined_rows(layout))
        people, judges = (
            self.parts.by_criterion(layout.people),
            self.parts.by_criterion(layout.having("score")),
        )
        if layout.to_label:
            _refuse_labelled(layout)
            people = {id: [] for id in judges}
        criteria = [
            self._criterion(id, parts, judges.pop(id, []), own_rubric(id, len(people) == 1))
            for id, parts in people.items()
        ]
        verdicts = {value for column in layout.having("score") for value in column.values}
        offered = [c for c in layout.columns if c.heading in c.table.found.wanted.get("label", ())]
        likely = [c for c in offered if c.rates or (c.may_rate and c.values & verdicts)]
        for column in [c for c in doubts if c.rates or (c.may_rate and not people)] + likely:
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
        if not (criteria or layout.to_label):
            raise Refused(f"{name} holds no label: its column of labels is empty.")
        for id, parts in judges.items():
            parts[0].column.table.found.remark(f"Left out the scores on {id}: it has no labels.")
        has_answers = layout.having("actual_output") or layout.having("turns")
        if layout.to_label and not has_answers:
            raise Refused(f"{name} has no answers to label. Say which column holds them.")
        if not (has_answers or any(criterion.judges for criterion in criteria)):
            raise Refused(
                f"{name} has labels, but no answers and no judge's scores. If its cases are "
                "in a project already, bring it in with `import labels`."
            )
        holds = [
            {c.name: c.holds or ASK for c in layout.columns if c.table is table}
            for table in layout.tables
        ]
        line = in_a_line(layout, criteria)
        return TableReading(holds, layout.key, criteria, frozenset(self.parts.left_out), line)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except Refused as question:
            self.questions += [str(question)] if str(question) not in self.questions else []

    def _criterion(
        self, id: str, people: list[Part], judges: list[Part], rubric: RubricSpec | None
    ) -> Criterion:
        labels = [part for part in people if part.column.holds == "label"]
        agreeing = [part for part in people if part.column.holds == "agrees"]
        bands, line = ("fail", "pass"), 1
        meanings: dict[TableColumn, dict[str, float]] = {}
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
        people: list[Part],
        meanings: dict[TableColumn, dict[str, float]],
        judges: list[Part],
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
        return Criterion(id, self.parts.names[id], bands, pass_line, raters, judged)

    def _check_one_scale(self, part: Part) -> None:
        """Judges that share a column share its threshold."""
        table, rows = part.column.table, defaultdict(list)
        for naming in self.layout.having("judge", table):
            for row in part.rows:
                rows[row.text(naming.name)].append(row)
        own = (keys_in(its, part.column.name) & part.values for its in rows.values())
        tops = [kind_of(values) or 1 for values in own if values]
        if len({(top > 1, top > 10) for top in tops}) > 1 and not table.source.scale:
            raise Refused(
                f"{table.source.name}: the judges in {part.heading} seem to score on different "
                "scales. Give each its own column, or name the one scale with --scale."
            )

    def _rater(
        self, part: Part, among: list[Part], meanings: dict[str, float], threshold: float = 0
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

    def _label_ratings(self, labels: list[Part]) -> dict[TableColumn, Ratings]:
        every_value = {value for part in labels for value in part.values}
        found = {}
        for column, heading, _, values in labels:
            # Reviewers on one scale share it, even if one of them never gave its lowest rating.
            with self._asking():
                own = every_value if are_numbers(every_value) else values
                found[column] = label_ratings(column.table.source, heading, own)
        return found

    def _names_bands(self, rubric: RubricSpec, labels: list[Part]) -> bool:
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

    def _bands_of(self, part: Part, rubric: RubricSpec) -> dict[str, float]:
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
                self.parts.reject(part.column.table, row, causes[value])
        return bands

    def _check_agreement(self, part: Part, judges: list[Part], rubric: RubricSpec | None) -> None:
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
            self.parts.reject_value(column, part.rows, value, cause)
