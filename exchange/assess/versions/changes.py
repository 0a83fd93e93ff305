"""What a table would change in a project, worked out before anything is stored.

No hidden label or score is compared, since the result would confirm a guess at it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath

from accounts.models import Project
from exchange.assess.combined.table import CombinedTable, Rated
from exchange.assess.judges import judge_slugs, other_scores
from exchange.assess.placement import Placement
from exchange.assess.rubric import as_verdicts, bands_of, teams_own_rubric
from exchange.assess.versions.earlier import (
    EarlierTable,
    StoredCase,
    StoredLabel,
    current_tables,
    stored_cases,
)
from exchange.assess.versions.matching import Matches, match
from exchange.files.cases import CaseRow
from exchange.importing.lookup import erased_contents
from exchange.tables.source import MOST_NAMED
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.cases.content import question_and_answer
from labeling.cases.identity import key_in_batch
from labeling.models.cases import Split, removed_cases
from metrics.judge.judges import latest_judge


@dataclass
class LabelChanges:
    """Each is a list of rows, with one entry for each label."""

    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    cleared: list[str] = field(default_factory=list)
    of_other_criteria: list[str] = field(default_factory=list)  # which the table no longer has


class Changes:
    """`earlier` are the tables that this one is a version of, if it is one."""

    def __init__(self, project: Project, table: CombinedTable, placement: Placement) -> None:
        self.project, self.table, self.placement = project, table, placement
        rubric, batch = placement.rubric, placement.batch
        replace = placement.origin == "newer" if placement.replace is None else placement.replace
        self.rubrics = {each.pk: each for each in project.rubrics.all()}
        self.is_only = len(table.reading.criteria) == 1
        self.rated: dict[str, Rated] = {}  # by the id of the rubric
        for rated in table.rated:
            own = teams_own_rubric(project, rubric, rated.criterion.id, self.is_only)
            self.rated[own.slug if own else rated.criterion.id] = rated
        self.tables = current_tables(project)
        same_batch = [t for t in self.tables if t.record.batch == batch or (replace and not batch)]
        shares = {each: each.answers_shared_with(table) for each in same_batch}
        self.alike = sorted(filter(shares.get, same_batch), key=lambda each: -shares[each])
        self.earlier = list(filter(self._has_the_same_labellers, self.alike))
        if replace and not self.earlier:
            named = [each for each in same_batch if each.has_the_name_of(table)]
            self.earlier = (self.alike or named or same_batch * (len(same_batch) == 1))[:1]
        self.batch = batch or (self.earlier[0].record.batch if self.earlier else "")

    @cached_property
    def rows(self) -> dict[str, CaseRow]:
        """By their id in the file, each with the id that it would be stored under."""
        cases = self.table.cases.items()
        return {key: row._replace(key=key_in_batch(self.batch, key)) for key, row in cases}

    @cached_property
    def matches(self) -> Matches:
        known = {case.pk: case for each in self.earlier or self.alike for case in each.cases}
        removed = stored_cases(removed_cases(self.project.pk).values_list("pk", flat=True))
        return match(self.rows, [*known.values(), *removed])

    @cached_property
    def earlier_labels(self) -> list[StoredLabel]:
        """On the cases that are not erased."""
        cases = {case.pk for each in self.earlier for case in each.cases}
        return [label for each in self.earlier for label in each.labels if label.case in cases]

    @cached_property
    def labels(self) -> LabelChanges:
        """Of the rows whose text is as it was."""
        keys = {case.pk: key for key, case in self.matches.same.items() if not case.is_removed}
        before = {
            (self.rubrics[label.rubric].slug, keys[label.case], label.person): label
            for label in self.earlier_labels
            if label.case in keys
        }
        hidden = set(self.project.reviews.filter(complete=False).values_list("pk", flat=True))
        found = LabelChanges()
        for slug, rated in self.rated.items():
            for key in keys.values():
                for person, new in rated.labels.get(key, {}).items():
                    if not (old := before.pop((slug, key, person), None)):
                        found.new.append(key)
                    elif old.review not in hidden:
                        band = bands_of(self.rubrics[old.rubric])[old.band]
                        now = as_verdicts(rated.criterion.bands)[new.band]
                        if (band, old.note) != (now, new.note):
                            found.changed.append(key)
        for slug, key, _ in before:
            (found.cleared if slug in self.rated else found.of_other_criteria).append(key)
        return found

    @cached_property
    def judges(self) -> dict[str, list[str]]:
        """By the id of each of the table's judges: the rows that it had scored otherwise."""
        ids = {key: case.pk for key, case in self.matches.same.items()}
        keys, found = {pk: key for key, pk in ids.items()}, {}
        for slug, rated in self.rated.items():
            for name, id in judge_slugs(self.project, slug, rated, self.is_only).items():
                judge = latest_judge(self.project, id)
                given = {ids[key]: row for key, row in rated.scores[name].items() if key in ids}
                differing = other_scores(judge, given, keys) if judge else keys
                found[id] = [keys[pk] for pk in differing]
        return found

    @cached_property
    def question(self) -> str:
        """Empty unless it may be a newer version, so that adding it could be wrong.

        In a project that nobody chose, any difference under another file name is a doubt.
        """
        origin, (_, reworded, gone) = self.placement.origin, self.matches
        is_known = origin == "chosen" or any(t.has_the_name_of(self.table) for t in self.alike)
        if not (
            (self.earlier and (origin == "newer" or gone or reworded or self.labels.cleared))
            or (self.alike and not is_known and self.sentences)
        ):
            return ""
        name, earlier = PurePath(self.table.sources[0].name).name, (self.earlier or self.alike)[0]
        return f"Is {name} a newer version of {earlier.name}, in the project {self.project.slug}?"

    @cached_property
    def new(self) -> dict[str, CaseRow]:
        """The rows that the project has never had, in any wording."""
        same, reworded, _ = self.matches
        erased = erased_contents(self.project)
        rows = self.rows.items()
        return {k: r for k, r in rows if not (k in same or k in reworded or r.digest in erased)}

    def replaced_in_words(self) -> list[str]:
        if not self.earlier:
            if self.tables:
                names = ", ".join(each.name for each in self.tables)
                raise Refused(f"The file is like none of those that it could replace: {names}.")
            return ["There was no earlier version to replace."]
        name = self.earlier[0].name
        return [f"This replaces {name}.", *(self.sentences or ["Nothing in it has changed."])]

    @cached_property
    def sentences(self) -> list[str]:
        """Empty if the table is the same as before."""
        return list(self._sentences())

    def _sentences(self) -> Iterator[str]:
        (same, reworded, gone), labels = self.matches, self.labels
        new = [*self.new, *(key for key, case in same.items() if case.is_removed)]
        scored = [key for keys in self.judges.values() for key in keys]
        regrouped = [key for key, case in same.items() if self.rows[key].slices != case.slices]
        kinds: dict[str, Collection[str]] = {
            "New": new,
            "Reworded": reworded,
            "With a further label": labels.new,
            "With another label or note": labels.changed,
            "With a label cleared": labels.cleared + labels.of_other_criteria,
            "With another score": scored,
            "With other details, such as a topic": regrouped,
        }
        for kind, keys in kinds.items():
            if keys:
                yield f"{kind}: {_rows([self.rows[key] for key in dict.fromkeys(keys)])}."
        if gone:
            yield f"Gone: {_rows(gone)}."
        if judges := sorted(self.judges_gone):
            yield f"No longer in the file: the scores of {', '.join(judges)}."
        if sealed := sum(case.split == Split.HELD_OUT for case in (*gone, *reworded.values())):
            yield (
                f"Held out, and gone or reworded: {counted(sealed, 'row')}. A check counts each as "
                "an error of the judge, since leaving out the hard rows would flatter it."
            )

    @property
    def other_tables(self) -> list[EarlierTable]:
        return [each for each in self.tables if each not in self.earlier]

    @property
    def judges_gone(self) -> set[str]:
        own, others = (
            {slug for each in tables for slug in each.record.judges}
            for tables in (self.earlier, self.other_tables)
        )
        return own - others - self.judges.keys()

    def _has_the_same_labellers(self, earlier: EarlierTable) -> bool:
        """A second criterion or a second person makes another table, and no newer version."""
        people: Mapping[str, set[str]] = defaultdict(set)
        for label in earlier.labels:
            people[self.rubrics[label.rubric].slug].add(label.person)
        is_named = any(source.reviewer for source in self.table.sources)
        may_be_renamed = earlier.has_the_name_of(self.table) and not is_named
        return any(
            may_be_renamed or any(not people[slug].isdisjoint(its) for its in rated.labels.values())
            for slug, rated in self.rated.items()
            if slug in people
        )


def _rows(rows: list[CaseRow] | list[StoredCase]) -> str:
    names = ", ".join(map(_name, rows[: MOST_NAMED // 2]))
    more = len(rows) - MOST_NAMED // 2
    return f"{counted(len(rows), 'row')} ({names}{f' and {more:,} more' if more > 0 else ''})"


def _name(row: CaseRow | StoredCase) -> str:
    """By the start of its text, if the file gave it no id."""
    if row.digest[:16] not in row.key:
        return row.key[:60]
    said = question_and_answer(row.content, 30)
    return f"“{' '.join((said['answer'] or said['question']).split())}”"
