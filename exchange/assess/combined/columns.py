"""The columns of a team's files, each with what it holds or the question that is open."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from exchange.assess.combined.loading import ANSWERS, KNOWN, LoadedTable
from exchange.reading.columns import Column, ratings_meant
from exchange.reading.headings import words_in
from exchange.tables.columns import ASK
from goldsmith_core.errors import Refused

TEXTS = ("input", "actual_output", "turns")
WHOSE = "Does {} hold a person's label or a judge's score?"


@dataclass(eq=False)
class TableColumn(Column):
    table: LoadedTable
    holds: str | None = None  # None until it is decided
    criterion: str = ""
    is_said: bool = False  # by the user
    question: str = ""  # while it holds ASK

    def ask(self, question: str) -> None:
        self.holds, self.question = ASK, question.replace("{}", self.heading, 1)


class Layout:
    """At first it has only what the user and the documented names say. `layout_of` fills it in."""

    def __init__(self, tables: Sequence[LoadedTable]) -> None:
        self.tables, self.several = tables, len(tables) > 1
        self.columns = [_column(table, name) for table in tables for name in table.headings]
        # A plain `--map X=label` names all the labels, and `label:NAME` one criterion's.
        self.mapped = {c.holds for c in self.columns if c.is_said and not c.criterion}
        self.questions: list[str] = []
        self.to_label = tables[0].source.to_label

    def having(self, holds: str | None, table: LoadedTable | None = None) -> list[TableColumn]:
        return [c for c in self.columns if c.holds == holds and table in (None, c.table)]

    @property
    def people(self) -> list[TableColumn]:
        return [column for column in self.columns if column.holds in ("label", "agrees")]

    @property
    def key(self) -> tuple[str, ...]:
        """The fields that join the files: the id, or else the text that all of them have."""
        if not self.several:
            return ()
        shared = [f for f in ("id", *TEXTS) if all(self.having(f, t) for t in self.tables)]
        return ("id",) if "id" in shared else tuple(shared)

    def notes_on(self, rating: TableColumn) -> list[str]:
        is_score = rating.holds == "score"
        rivals = [
            c
            for c in (self.having("score") if is_score else self.people)
            if c.table is rating.table
        ]
        notes = self.having("reason" if is_score else "note", rating.table)
        return [note.name for note in notes if rating in ratings_meant(note, rivals)]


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


def _column(table: LoadedTable, name: str) -> TableColumn:
    column = TableColumn(name, table.headings[name], table.values[name], table)
    if said := table.said.get(name):
        column.holds, _, column.criterion = said.partition(":")
        column.is_said = True
    elif name == "criterion" and column.values and max(map(len, column.values)) <= 60:
        column.holds = name
    elif name in KNOWN and name not in ANSWERS:
        column.holds = None if name == "expected_output" and column.says_pass_or_fail() else name
    return column
