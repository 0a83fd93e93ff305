"""A table's rows in memory, and what kind of values each of its columns has."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from exchange.files import case_columns
from exchange.files.verdicts import (
    NO_SCORE,
    ratings_in,
    value_key,
)
from exchange.reading.headings import PERSON, RATING, has
from exchange.tables.columns import IGNORE, KEEP, Columns, letters
from exchange.tables.reader import read_rows
from exchange.tables.rows import Row
from exchange.tables.source import Findings, Source
from exchange.tools import openai
from exchange.tools.shapes import objects_in
from goldsmith_core.errors import Refused
from labeling.cases.content import FIELDS

# The table is held in memory, and stored in one transaction.
MOST_ROWS, MOST_BYTES = 10_000, 50_000_000
TOO_LARGE = "Assess a random sample of it, or bring it in with `import`."
SAMPLES, SAMPLE_CHARACTERS = 3, 200
ANSWERS = ("label", "note", "score", "reason")  # a table may have several columns of each
OF_A_CRITERION = ("label", "score", "agrees")  # as in `label:tone`
NAMING = ("criterion", "judge")  # columns that name one of these, row by row
NO_LABEL = ("unsure", "not-sure", "uncertain", "unknown", "skip", "skipped", "tbd")
_ERRORS = frozenset(map(value_key, NO_SCORE))
_DATE = re.compile(r"[\d\s:./,+TZ-]+( ?[AP]M| UTC)?|\d+ \w+ \d{4}|\w+ \d+, \d{4}")
_ANSWERED_BY = ("actual", "agent", "ai", "assistant", "bot", "candidate", "generated", "llm")
_OTHER_NAMES = {
    "input": ["ask", "request", "user_message", "user_query", "user_question", "customer_message"],
    "actual_output": [
        f"{who}_{what}"
        for who in (*_ANSWERED_BY, "model", "system")
        for what in ("answer", "output", "reply", "response")
    ]
    + ["candidate", "draft"],
    "retrieval_context": ["passages"],
    "expected_output": ["reference", "gold_answer", "ground_truth_answer"],
}
ALIASES = {
    name: [*words, *_OTHER_NAMES.get(name, [])] for name, words in case_columns.ALIASES.items()
}
KNOWN = ["input", "actual_output", *ANSWERS, "reviewer", "id", "group"]
KNOWN += [field for field in FIELDS if field not in KNOWN]


def _columns_needing(required: Sequence[tuple[str, ...]]) -> Columns:
    optional = [name for name in KNOWN if not any(name in need for need in required)]
    nested = case_columns.COLUMNS.nested
    return Columns(
        required, optional, ALIASES, repeatable=ANSWERS, nested=nested, others=KEEP, in_lists=True
    )


COLUMNS = _columns_needing([("input", "turns")])


class LoadedTable:
    """Columns go by their name in a `Row`."""

    def __init__(self, source: Source) -> None:
        answers = {heading: _meaning(to) for heading, to in source.mapping.items()}
        # The reader knows no criteria. It only has to hand those columns on.
        source.mapping = {heading: _for_the_reader(to) for heading, to in answers.items()}
        try:
            self.rows = _rows(source)
            named = COLUMNS.mapped(source.mapping).said(headings := list(source.found.names))
        finally:
            source.mapping = answers
        self.source, self.found = source, source.found
        self.headings = {name: h for h, name in self.found.names.items() if name != IGNORE}
        for name, heading in self.headings.items():
            texts = (row.text(name)[:SAMPLE_CHARACTERS] for row in self.rows[:SAMPLES])
            self.found.samples[heading] = list(texts)
        loose = {letters(heading): to for heading, to in answers.items()}
        self.said: dict[str, str] = {}  # by column, what the user mapped it to
        for heading, to in zip(headings, named, strict=True):
            if to:
                answer = answers.get(heading) or loose[letters(heading)]
                self.said[self.found.names[heading]] = answer if to in ("label", "score") else to
        passing = {value_key(entry.rpartition("=")[2]) for entry in source.passing}
        meant = passing | set(map(value_key, source.values))
        self.no_label = {*NO_LABEL} - meant | set(map(value_key, source.unlabelled))
        self.values = {
            name: counts.keys() - _ERRORS - self.no_label for name, counts in self.counts.items()
        }

    @cached_property
    def counts(self) -> dict[str, Counter[str]]:
        """By column, how often each `rating_key` stands in it."""
        texts: dict[str, Counter[str]] = defaultdict(Counter)
        for row in self.rows:
            for column in row.values:
                texts[column].update(text[:100] for text in ratings_of(row, column))
        counts: dict[str, Counter[str]] = {name: Counter() for name in self.headings}
        for column, seen in texts.items():
            for text, count in seen.items():
                counts.setdefault(column, Counter())[rating_key(text)] += count
        return counts

    def is_prose(self, name: str) -> bool:
        """Text with a space, or any that is not ASCII, since some languages have no spaces."""
        cells = (row.values.get(name) for row in self.rows)
        texts = (cell.strip() for cell in cells if isinstance(cell, str))
        return any((" " in t or not t.isascii()) and not _DATE.fullmatch(t[:60]) for t in texts)


def check_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise Refused(f"{name} is larger than the limit of 50 MB for one table. {TOO_LARGE}")


def ratings_of(row: Row, column: str) -> list[str]:
    with suppress(Refused):  # a text that only starts like a list
        return list(filter(None, ratings_in(row, column)))
    return [row.text(column)]


def rating_key(text: str) -> str:
    return value_key(text[:100])


def keys_in(rows: Iterable[Row], column: str) -> set[str]:
    return set(map(rating_key, {text for row in rows for text in ratings_of(row, column)}))


def _meaning(target: str) -> str:
    base, _, criterion = target.partition(":")
    if letters(base) in OF_A_CRITERION and criterion.strip():
        return f"{letters(base)}:{criterion.strip()}"
    return letters(target) if letters(target) in (*OF_A_CRITERION, *NAMING) else target


def _base(meaning: str) -> str:
    return meaning.partition(":")[0]


def _for_the_reader(meaning: str) -> str:
    if _base(meaning) == "score":
        return "score"
    return "label" if _base(meaning) in (*OF_A_CRITERION, *NAMING) else meaning


def _rows(source: Source) -> list[Row]:
    check_size(source.name, source.file.seek(0, io.SEEK_END))

    def read(columns: Columns) -> list[Row]:
        rows = read_rows(source, columns, _noting_turn_labels, openai.cases)
        return list(islice(rows, MOST_ROWS + 1))

    try:
        rows = read(COLUMNS)
    except Refused:
        if source.found.rejected and not source.found.columns:
            source.skip_invalid = False  # every row is unusable, and that is the cause to name
            source.refuse_unusable()
        if not source.found.lacks_columns:
            raise
        source.found = Findings()  # Read on, so that the question can offer the likely columns.
        rows = read(_columns_needing([]))
    if len(rows) > MOST_ROWS:
        source.found.is_too_long = True
        raise Refused(f"{source.name} has more than the limit of {MOST_ROWS:,} rows. {TOO_LARGE}")
    if not rows:
        source.skip_invalid = False
        source.refuse_unusable()
    return rows


def _noting_turn_labels(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    for row in rows:
        for column in ("messages", "turns", "conversation"):
            with suppress(Refused):  # whoever reads the turns says what is wrong with them
                keys = {key for turn in objects_in(row, column) for key in turn.values}
                for key in sorted(key for key in keys if has(key, PERSON | RATING)):
                    source.found.remark(
                        f"Left out {key[:60]} on single turns: a conversation is rated as a whole."
                    )
        yield row
