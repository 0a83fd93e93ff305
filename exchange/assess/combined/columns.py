"""What each column holds: what the user or the heading says, and otherwise an open question.

A column's values may raise a question. They never decide whose the column is.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath

from exchange.assess.combined.headings import (
    AGREES,
    AUTHOR,
    JUDGE,
    NO_RATING,
    NOTE,
    PERSON,
    RATING,
    has,
    owner_of,
    topic_of,
    words_in,
)
from exchange.assess.combined.loading import (
    ALIASES,
    ANSWERS,
    KNOWN,
    OF_A_CRITERION,
    LoadedTable,
    keys_in,
)
from exchange.files.verdicts import are_numbers
from exchange.tables.columns import ASK, IGNORE, KEEP, letters
from goldsmith_core.errors import Refused

AGREEING = {"agree": True, "agreed": True, "agrees": True}
AGREEING |= {f"dis{word}": False for word in AGREEING}
TEXTS = ("input", "actual_output", "turns")
_TEXT_WORDS = ("question", "input", "message", "answer", "output", "reply", "response")
WHOSE = "Does {} hold a person's label or a judge's score?"
_WANTED = {
    "actual_output": "the answer that was rated",
    "input": "the question",
    "label": "a person's verdict or rating",
    "id": "the id that joins it to the other files",
}


@dataclass(eq=False)
class Column:
    table: LoadedTable
    name: str  # in a `Row`
    heading: str
    holds: str | None = None  # None until it is decided
    criterion: str = ""
    is_said: bool = False  # by the user
    question: str = ""  # while it holds ASK

    @property
    def values(self) -> set[str]:
        return self.table.values[self.name]

    @property
    def may_rate(self) -> bool:
        fits = self.table.has_few_values(self.name) or self.table.is_plain(self.name)
        return fits and not has(self.heading, NOTE | NO_RATING)

    @property
    def rates(self) -> bool:
        """Told by the values, or by the heading if the values are words such as `grounded`."""
        words = set(words_in(self.heading))
        is_humans = "human" in words and words.isdisjoint(_TEXT_WORDS)
        named = has(self.heading, RATING) or is_humans or words == {"expert"}
        is_author = words <= AUTHOR and not self.table.says_pass_or_fail(self.name)
        is_plain = self.table.is_plain(self.name) or self.values <= AGREEING.keys()
        return self.may_rate and (named or is_plain) and not is_author

    @property
    def is_bare(self) -> bool:
        """Whether its heading, such as `verdict`, says only that it is a rating."""
        heading = self.heading
        return self.rates and has(heading, RATING) and not (topic_of(heading) or owner_of(heading))

    def ask(self, question: str) -> None:
        self.holds, self.question = ASK, question.replace("{}", self.heading, 1)


class Layout:
    """The columns of all the files, each with what it holds."""

    def __init__(self, tables: Sequence[LoadedTable]) -> None:
        self.tables, self.several = tables, len(tables) > 1
        self.columns = [_column(table, name) for table in tables for name in table.headings]
        # A plain `--map X=label` names all the labels, and `label:NAME` one criterion's.
        self.mapped = {c.holds for c in self.columns if c.is_said and not c.criterion}
        self.questions: list[str] = []
        for table in tables:
            self._read_dotted_fields(table)
        self._read_labels()
        self._read_scores()
        self._prefer_verdicts()
        self._read_agreement()
        self._ask_whose()
        self._name_criteria()
        for column in self.having(None):
            self._read_other(column)
        for table in tables:
            self._ask_about_repeats(table)
        self._ask_for_missing()
        for column in self.columns:
            about = column.criterion if column.holds in OF_A_CRITERION else ""
            meaning = f"{column.holds}:{about}" if about else column.holds or ASK
            column.table.found.columns[column.heading] = meaning
            if column.holds == ASK:
                column.table.found.questions[column.heading] = column.question
                self.questions.append(f"{column.table.source.name}: {column.question}")

    def having(self, holds: str | None, table: LoadedTable | None = None) -> list[Column]:
        return [c for c in self.columns if c.holds == holds and table in (None, c.table)]

    @property
    def people(self) -> list[Column]:
        return [column for column in self.columns if column.holds in ("label", "agrees")]

    @property
    def key(self) -> tuple[str, ...]:
        """The fields that join the files: the id, or else the text that all of them have."""
        if not self.several:
            return ()
        shared = [f for f in ("id", *TEXTS) if all(self.having(f, t) for t in self.tables)]
        return ("id",) if "id" in shared else tuple(shared)

    def notes_on(self, rating: Column) -> list[str]:
        """`Ana's note` goes with `Ana`, and plain `Notes` with all."""
        is_score = rating.holds == "score"
        rivals = self.having("score") if is_score else self.people

        def shared(one: Column, note: Column) -> int:
            return len({*words_in(one.heading)} & {*words_in(note.heading)})

        return [
            note.name
            for note in self.having("reason" if is_score else "note", rating.table)
            if all(shared(rating, note) >= shared(r, note) for r in rivals if r.table is note.table)
        ]

    def _read_dotted_fields(self, table: LoadedTable) -> None:
        """By the last part of a heading, as in `inputs.question`."""
        for field, words in ALIASES.items():
            names = set(map(letters, [field, *words]))
            dotted = [column for column in self.having(None, table) if "." in column.name]
            fitting = [c for c in dotted if letters(c.name.rpartition(".")[2]) in names]
            if len(fitting) == 1 and not self.having(field, table) and field != "id":
                fitting[0].holds = field
                table.found.remark(f"Read the column {fitting[0].heading} as {field}.")

    def _owner(self, column: Column) -> str:
        by_file = self.several and column.is_bare and owner_of(_stem(column.table))
        return owner_of(column.heading) or by_file or ""

    def _read_labels(self) -> None:
        if self.mapped & {"label", "agrees"}:
            return
        free = [column for column in self.having(None) if column.rates]
        owned = [column for column in free if self._owner(column) == "label"]
        named = [c for c in free if c.name == "label" and not self._owner(c)]
        # Beside `label`, a column such as `expected_status` is not a second opinion.
        if self.people:
            owned, named = self._on_other_criteria(owned, self.people), []
        elif named and all(topic_of(c.heading) and "human" not in c.name for c in owned):
            owned = []
        for column in owned or named[: len(named) == 1]:
            column.holds = "label"

    def _on_other_criteria(self, columns: list[Column], said: list[Column]) -> list[Column]:
        taken = {"", *(column.criterion for column in said)}
        return [column for column in columns if topic_of(column.heading) not in taken]

    def _read_scores(self) -> None:
        if "score" in self.mapped:
            return
        labels = {value for column in self.people for value in column.values}
        free = [c for c in self.having(None) if c.rates or (c.may_rate and c.values & labels)]
        owned = [column for column in free if self._owner(column) == "score"]
        named = [c for c in free if c.name == "score" and not self._owner(c)]
        if said := self.having("score"):
            owned, named = self._on_other_criteria(owned, said), []
        for column in owned or named[: len(named) == 1]:
            column.holds = "score"

    def _prefer_verdicts(self) -> None:
        scores = self.having("score")
        for score in scores:
            for verdict in scores:
                if _is_verdict_behind(verdict, score):
                    score.holds = IGNORE
                    score.table.found.remark(
                        f"The judge's own verdict is in {verdict.heading}, so {score.heading} "
                        "is not used."
                    )

    def _read_agreement(self) -> None:
        for column in self.having("label"):
            if column.values & AGREEING.keys():
                column.holds = "agrees"
        for column in [] if self.people else self.having(None):
            is_named = has(column.heading, AGREES) and column.table.has_few_values(column.name)
            if is_named and (column.name == "agrees" or has(column.heading, PERSON)):
                column.holds = "agrees"
            elif is_named or column.values & AGREEING.keys():
                column.ask("Does {} say whether a person agrees with the judge (agrees)?")

    def _ask_whose(self) -> None:
        scores = self.having("score")
        for label in self.having("label"):
            if label.is_said or self._owner(label):
                continue
            for score in scores:
                if not owner_of(score.heading) and _follows(label, score):
                    label.ask(
                        f"Whose is {{}}? It never differs from {score.heading}, so it may be the "
                        "judge's own verdict (score), and not a person's (label)."
                    )
        unrated = [t for t in self.tables if not any(self.having(h, t) for h in OF_A_CRITERION)]
        settled = "score" in self.mapped or ("label" in self.mapped and not scores)
        unjudged = {topic_of(c.heading) for c in self.people} - {""}
        unjudged -= {topic_of(c.heading) for c in scores}
        for column in self.having(None):
            names_a_judge = has(column.heading, frozenset({"judge"})) and len(column.values) > 1
            is_alone = self.several and column.table in unrated and column.rates
            is_twin = column.rates and topic_of(column.heading) in unjudged
            is_twin &= not owner_of(column.heading)  # as `tone` is beside `human_tone`
            is_rival = not settled and bool(self.people or self.several)
            is_rival &= column.is_bare or is_twin
            if is_alone or is_rival or (names_a_judge and column.may_rate and not scores):
                column.ask(WHOSE)

    def _name_criteria(self) -> None:
        people, scores = self.people, self.having("score")
        rated = {topic_of(column.heading) for column in scores}
        for column in people:
            topic = topic_of(column.heading)
            if column.criterion or not topic or self.having("criterion", column.table):
                continue
            if has(column.heading, AUTHOR) and topic not in rated:
                if not column.is_said and len(people) > 1:
                    column.ask("Is {} one person (label), or one criterion (label:NAME)?")
            elif has(column.heading, PERSON) or (topic in rated and len(people) > 1):
                column.criterion = topic
        self._ask_if_one_criterion({word for topic in rated for word in words_in(topic)})
        if any(self.having("criterion", column.table) for column in people):
            names = {column.criterion for column in people} - {""}
            for column in self.having("criterion"):
                names |= {"_".join(words_in(value)) for value in column.values}
        else:
            names = {column.criterion for column in people}
        open_scores = [
            c for c in scores if not c.criterion and not self.having("criterion", c.table)
        ]
        for column in open_scores:
            words = {*words_in(column.heading)}
            fitting = [name for name in sorted(names) if name and {*words_in(name)} <= words]
            column.criterion = max(fitting, key=len, default="")
        judged = {column.criterion for column in scores} - {""}
        topics = {topic_of(column.heading) for column in open_scores}
        for column in (c for c in open_scores if names and not c.criterion):
            is_clear = not (topic_of(column.heading) or judged)
            is_clear |= names == {""} and len(topics) == 1
            if len(names) == 1 and (column.is_said or is_clear):
                column.criterion = next(iter(names))
            elif names <= judged and topic_of(column.heading) and not column.is_said:
                column.holds = IGNORE  # a criterion that no person rated
            elif len(names) == 1:
                column.ask(
                    "Does {} rate what the people rated (score), or something else (ignore)?"
                )
            else:
                known = ", ".join(f"score:{name}" for name in sorted(names) if name)
                column.ask(f"Which criterion does {{}} rate? It could be {known}, or ignore.")

    def _ask_if_one_criterion(self, judges_words: set[str]) -> None:
        """People's columns that match different columns of the judge may not be two reviewers."""
        unnamed = [column for column in self.people if not column.criterion]
        if len({frozenset(judges_words & {*words_in(c.heading)}) for c in unnamed}) > 1:
            for column in unnamed:
                column.ask(
                    "Which criterion does {} rate (label:NAME)? Columns with the same NAME count "
                    "as different people."
                )

    def _read_other(self, column: Column) -> None:
        heading, table = column.heading, column.table
        words = {*words_in(heading)} - {"id", "name", "labeled", "labelled", "reviewed", "rated"}
        if not column.values:
            column.holds = IGNORE
        elif has(heading, NOTE):
            self._read_note(column)
        elif words & AUTHOR and words <= PERSON | AUTHOR and not self.having("reviewer", table):
            column.holds = "reviewer"
        elif has(heading, PERSON | RATING | AGREES | {"judge", "correct"}):
            column.holds = IGNORE  # as a slice it would show a verdict beside the case
        else:
            is_verdict = table.says_pass_or_fail(column.name)
            is_verdict |= has(heading, JUDGE) and column.rates
            column.holds = IGNORE if is_verdict else KEEP

    def _read_note(self, note: Column) -> None:
        """A note goes with the column that its heading names, or else the rating before it."""
        own = [column for column in self.columns if column.table is note.table]
        rated = [column for column in own if column.holds in OF_A_CRITERION]
        before = [column for column in rated if own.index(column) < own.index(note)]
        extra = {*words_in(note.heading)} - NOTE
        named = [column for column in rated if extra & {*words_in(column.heading)}]
        owner = owner_of(" ".join(extra - {"grading"}))
        if not owner and rated:
            nearest = ([c for c in before if c in named] or named or before or rated[:1])[-1]
            owner = "score" if nearest.holds == "score" else "label"
            if note.name in ("note", "notes") and not self.several:
                owner = "label"
            if extra and not named and (owner == "score" or not before):
                note.ask(
                    "Is {} a person's reason (note), the judge's (reason), or something that the "
                    "judge was given (context)?"
                )
                return
        holds = "reason" if owner == "score" else "note"
        is_used = any((column.holds == "score") == (owner == "score") for column in rated)
        note.holds = holds if is_used and holds not in self.mapped else IGNORE

    def _ask_about_repeats(self, table: LoadedTable) -> None:
        """Rows about the same answer may be one for each criterion or judge."""
        fields = [c.name for field in ("id", *TEXTS) for c in self.having(field, table)]
        kinds = ("reviewer", "criterion", "judge")
        apart = [column.name for kind in kinds for column in self.having(kind, table)]
        unread = [*self.having(KEEP, table), *self.having(IGNORE, table)]
        free = [c for c in unread if not c.is_said and 1 < len(c.values) < len(table.rows)]
        free = [c for c in free if not (c.may_rate and has(c.heading, RATING))]
        free = [c for c in free if not has(c.heading, NOTE) and max(map(len, c.values)) <= 60]
        if fields:
            groups = defaultdict(list)
            for row in table.rows:
                groups[tuple(map(row.text, [*fields, *apart]))].append(row)
            repeated = [rows for rows in groups.values() if rows[1:]]
            # A stray duplicate is no layout. Here, each value of the column comes back.
            free = [
                column
                for column in free
                if sum(len({r.text(column.name) for r in rows}) > 1 for rows in repeated)
                >= min(len(groups), max(2, len(groups) // 10))
                and (table.has_few_values(column.name) or not table.is_plain(column.name))
            ]
        lacks_labels = not self.people
        for column in free:
            rating = " Or is it a person's label (label) or the judge's verdict (score)?"
            column.ask(
                "Several rows may be about one answer. Does {} name "
                f"{'' if fields else 'the answer (id), '}a criterion (criterion), a judge (judge), "
                "a person (reviewer), or none of these (keep)?"
                + rating
                * (lacks_labels and column.may_rate)
            )

    def _ask_for_missing(self) -> None:
        for table in self.tables:
            free = [c for c in self.columns if c.table is table and c.holds in (KEEP, IGNORE)]
            free = [column for column in free if column.values and not column.is_said]
            texts = [c for c in free if c.holds == KEEP and table.is_prose(c.name)]
            # A table may lack the question or the answer.
            if texts and not self.having("turns"):
                if not self.having("actual_output"):
                    self._want(table, "actual_output", texts)
                # If only one text is unknown, it is more likely the answer than the question.
                if not self.having("input") and (self.having("actual_output") or texts[1:]):
                    self._want(table, "input", texts)
            if self.several and not self.key and not self.having("id", table):
                self._want(table, "id", [column for column in free if not column.may_rate])
            could_be = any(c.may_rate or has(c.heading, AGREES) for c in self.having(ASK))
            if not self.people and not could_be:
                ours = [c for c in free if owner_of(c.heading) != "score" and c not in texts]
                self._want(table, "label", [c for c in ours if c.may_rate] or ours)

    def _want(self, table: LoadedTable, meaning: str, columns: list[Column]) -> None:
        table.found.wanted[meaning] = headings = [column.heading for column in columns]
        offer = f" It could be {', '.join(headings[:12])}." if headings else ""
        if meaning in TEXTS:
            offer += " If it is none, map them to ignore."
        elif meaning == "label" and not headings:
            offer = " None seems to, and a judge can only be measured against people's labels."
        self.questions.append(f"{table.source.name}: Which column holds {_WANTED[meaning]}?{offer}")


def refuse_preferences(table: LoadedTable) -> None:
    """Which of two answers is better says nothing of whether either is good."""
    texts = [tuple(words_in(h)) for name, h in table.headings.items() if table.is_prose(name)]
    stems = Counter(words[:-1] for words in texts if words[-1:] in [(side,) for side in "ab12"])
    answer = tuple(words_in(table.headings.get("actual_output", "answer a")))
    has_pair = any(n == 2 for n in stems.values()) and answer[-1:] in [(s,) for s in "ab12"]

    def picks_a_side(values: set[str]) -> bool:
        ties = {value for value in values if value.startswith(("tie", "both", "neither", "draw"))}
        sides = {value.rpartition("-")[2] for value in values - ties}
        if sides in ({"1", "2"}, {"0", "1", "2"}):
            return has_pair
        return bool(sides) and sides <= {"a", "b"} and bool(has_pair or ties)

    if {("chosen",), ("rejected",)} <= {*texts} or any(
        picks_a_side(values)
        for name, values in table.values.items()
        if name not in ("id", "group", "reviewer")
    ):
        raise Refused(
            f"{table.source.name} holds preferences between two answers, which Goldsmith does "
            "not measure: it needs a verdict on each answer by itself."
        )


def _column(table: LoadedTable, name: str) -> Column:
    column = Column(table, name, table.headings[name])
    if said := table.said.get(name):
        column.holds, _, column.criterion = said.partition(":")
        column.is_said = True
    elif name == "criterion" and column.values and max(map(len, column.values)) <= 60:
        column.holds = name
    elif name in KNOWN and name not in ANSWERS:
        column.holds = None if name == "expected_output" and table.says_pass_or_fail(name) else name
    return column


def _stem(table: LoadedTable) -> str:
    return PurePath(table.source.name).stem


def _is_verdict_behind(verdict: Column, score: Column) -> bool:
    """Whether they are one judge's, as `judge_pass` and `judge_score` are."""
    alike = {*words_in(verdict.heading)} - RATING == {*words_in(score.heading)} - RATING
    is_scale = any(are_numbers([value]) and value not in ("0", "1") for value in score.values)
    is_verdict = verdict.values <= {"0", "1"} or not any(are_numbers([v]) for v in verdict.values)
    is_beside = (verdict.table, verdict.criterion) == (score.table, score.criterion)
    return alike and is_beside and is_scale and is_verdict and bool(verdict.values)


def _follows(label: Column, score: Column) -> bool:
    """Whether the label could have been made from the score, by cutting or by renaming it."""
    if label.table is not score.table or len(label.values) < 2:
        return False
    pairs = {
        (value, given)
        for row in label.table.rows
        for value in keys_in([row], score.name) & score.values
        for given in keys_in([row], label.name) & label.values
    }
    if len({value for value, _ in pairs}) < len(pairs):
        return False
    ordered = sorted((float(value), given) for value, given in pairs if are_numbers([value]))
    changes = sum(one[1] != other[1] for one, other in pairwise(ordered))
    return changes < len(label.values)
