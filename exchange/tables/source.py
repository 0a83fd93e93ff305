"""A file to import: what the user said of it, and what reading it found."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any

from typing_extensions import TypedDict

from exchange.tables import limits
from exchange.tables.columns import ASK, IGNORE
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted

MOST_NAMED = 10  # row numbers in one notice
MOST_REJECTED, MOST_CAUSES = 1_000, 100  # in the list of unusable rows

Progress = Callable[[int, float], None]  # rows so far, and the share of the work


@dataclass(kw_only=True)
class Reading:
    """What the user said of how to read a file."""

    mapping: dict[str, str] = field(default_factory=dict)  # a heading to what it holds
    sheet: str = ""
    header_row: int | None = None  # from 1
    values: dict[str, str] = field(default_factory=dict)  # a label as written, to a band
    rows: str = ""  # in JSON, the key of the list that holds the rows
    passing: list[str] = field(default_factory=list)  # acceptable: each VALUE or HEADING=VALUE
    unlabelled: list[str] = field(default_factory=list)  # values that are no label
    scale: str = ""  # of scores, such as 1-5
    reviewer: str = ""  # who gave the labels, where the file does not say
    skip_invalid: bool = False
    to_label: bool = False  # nobody has labelled its answers, and that is to start now
    sessions: bool = False  # of traces: one conversation a session, and not one case a trace
    span: list[str] = field(default_factory=list)  # of traces: names of the span that is the case
    traces: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # `places`, by shape


@dataclass
class Source(Reading):
    file: IO[bytes]  # seekable
    name: str  # gives the format, and is used in refusals
    progress: Progress | None = None
    found: "Findings" = field(default_factory=lambda: Findings(), init=False)
    is_joined: bool = field(default=False, init=False)  # another file may have a mapped heading
    reading_share: float = field(default=1.0, init=False)  # how much of the import's work that is
    place: dict[str, Any] = field(default_factory=dict, init=False)  # to keep: where its table is
    answers: dict[str, Any] = field(default_factory=dict, init=False)  # to keep, by shape
    earlier_values: set[str] = field(default_factory=set, init=False)  # not said this time
    bands: set[str] = field(default_factory=set, init=False)  # words of the project's rubrics
    # For traces: the project's earlier answers by shape, and the fields that each rubric needs.
    kept: dict[str, Any] = field(default_factory=dict, init=False)
    needs: list[Sequence[str]] = field(default_factory=list, init=False)

    def reading(self, rows: int, share: float) -> None:
        self.found.rows = rows
        if self.progress:
            self.progress(rows, share * self.reading_share)

    @contextmanager
    def rejecting(self, where: str) -> Iterator[None]:
        """Notes a refusal of one row and goes on, so that all such rows can be listed at once."""
        try:
            yield
        except Refused as refusal:
            self.found.reject(where, str(refusal))
            if self.found.rejected >= MOST_REJECTED:
                self.refuse_unusable(f"Reading stopped after {MOST_REJECTED:,} such rows.")

    def refuse_unusable(self, *more: str) -> None:
        """Readers only note unusable rows. Whoever takes the rows calls this after the last one."""
        if self.found.rejected and not self.skip_invalid:
            self.found.can_skip = True
            raise Refused("\n".join([*self.found.unusable_rows(self.name), *more]))

    def checking(self, share: float) -> None:
        """For an import that reads the whole file before it compares it with what is stored."""
        if self.progress:
            self.progress(self.found.rows, self.reading_share + share * (1 - self.reading_share))


class RatingColumn(TypedDict):
    """A column of labels or scores, and which of its values are read as acceptable."""

    values: list[str]  # the distinct ones, in order; of a continuous score, its lowest and highest
    passing: list[str] | None  # None while it is an open question
    continuous: bool  # `passing` then holds the lowest score that passes


class TraceField(TypedDict):
    span: str
    field: str
    sample: str


class TraceShape(TypedDict):
    """Traces of one shape. `places` has a span and a field for input and for actual_output.

    It lacks one while that is an open question. An empty place leaves these traces out.
    """

    shape: str
    traces: int
    example: str  # a trace's id
    fields: list[TraceField]
    places: dict[str, list[str]]


@dataclass
class Findings:
    """What became of each part of a file. Readers fill it in, also when they refuse the file."""

    sheets: list[str] = field(default_factory=list)
    sheet: str = ""  # empty while it is an open question, and so is `header_row`
    top: dict[int, str] = field(default_factory=dict)  # rows that could be the header, by number
    header_row: int | None = None
    lists: list[str] = field(default_factory=list)  # in JSON, the keys that could hold the rows
    rows_key: str = ""
    # By heading: a known column's name, KEEP, IGNORE, or ASK while it is an open question.
    columns: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)  # by heading: its key in a `Row`
    lacks_columns: bool = False  # the header lacks a required column
    unclear_values: list[str] = field(default_factory=list)  # labels that need a band
    unclear_roles: list[str] = field(default_factory=list)  # in turns: user or assistant?
    # Columns that a combined table needs, each with the headings that could be it.
    wanted: dict[str, list[str]] = field(default_factory=dict)
    ratings: dict[str, "RatingColumn"] = field(default_factory=dict)  # by heading
    samples: dict[str, list[str]] = field(default_factory=dict)  # by heading: its first cells
    questions: dict[str, str] = field(default_factory=dict)  # by heading, while it holds ASK
    unmatched: int = 0  # rows that match none in another file
    lacks_labels: bool = False  # no column has the heading or the values of a person's label
    is_too_long: bool = False  # for one table
    lacks_reviewer: bool = False
    lacks_scale: bool = False
    can_skip: bool = False  # it was refused for its unusable rows
    remarks: dict[str, None] = field(default_factory=dict)  # sentences, in order
    rows: int = 0  # read so far
    share: Callable[[], float] | None = None  # how much has been read, where bytes do not tell
    are_traces: bool = False  # the user's mapping then names fields of spans, and no columns
    traces: list[TraceShape] = field(default_factory=list)
    to_keep: dict[str, Any] = field(default_factory=dict)  # answers about traces, by shape

    # Counted afresh each time the file is read.
    notes: Counter[str] = field(default_factory=Counter)  # "… {count} …", and how often
    skipped: Counter[str] = field(default_factory=Counter)  # rows, by why they were left out
    _numbers: dict[str, list[str]] = field(default_factory=dict)
    rejected: int = 0
    _unusable: dict[str, list[str]] = field(default_factory=dict)  # row numbers, by the refusal

    def restart(self) -> None:
        self.notes, self.skipped, self._numbers = Counter(), Counter(), {}
        self.rejected, self._unusable = 0, {}

    def reject(self, where: str, refusal: str) -> None:
        self.rejected += 1
        cause = refusal.removeprefix(where) if refusal.startswith(where) else f": {refusal}"
        if cause in self._unusable or len(self._unusable) < MOST_CAUSES:
            numbers = self._unusable.setdefault(cause, [])
            numbers += [where.rpartition(" ")[2]][: len(numbers) < MOST_REJECTED]

    def unusable_rows(self, before: str) -> list[str]:
        """One line for each cause, such as "cases.csv rows 4, 9: no input."."""
        lines = [
            f"{before} {'rows' if numbers[1:] else 'row'} {', '.join(numbers)}{cause}"
            for cause, numbers in self._unusable.items()
        ]
        rest = self.rejected - sum(map(len, self._unusable.values()))
        return [*lines, f"{before} {counted(rest, 'more unusable row')}."] if rest else lines

    def remark(self, sentence: str) -> None:
        self.remarks[sentence] = None

    def skip(self, where: str, why: str) -> None:
        """Leave a row out. `why` follows "2 rows", as in "above the header"."""
        self.skipped[why] += 1
        if self.skipped[why] <= MOST_NAMED:
            self._numbers.setdefault(why, []).append(where.rpartition(" ")[2])

    def leave_out(self, headings: Iterable[str]) -> None:
        """Record columns as ignored that a tool's reader drops before it builds a `Row`."""
        for heading in headings:
            known = heading in self.columns or len(self.columns) > limits.COLUMNS
            if not known and not limits.fault_in(heading):
                self.columns[heading] = IGNORE

    def heading(self, name: str) -> str:
        return next((heading for heading, to in self.names.items() if to == name), name)

    def read_as(self, names: Iterable[str], meaning: str) -> None:
        wanted = set(names)
        self.columns |= {heading: meaning for heading, to in self.names.items() if to in wanted}

    def unclear_columns(self) -> list[str]:
        return [heading for heading, meaning in self.columns.items() if meaning == ASK]

    def notices(self) -> list[str]:
        notes = [note.replace("{count}", f"{count:,}") for note, count in self.notes.items()]
        unused = [heading[:60] for heading, to in self.columns.items() if to == IGNORE]
        columns = [f"Left out {counted(len(unused), 'column')}: {', '.join(unused)}."]
        rows = [*map(self._rows, self.skipped), *self.unusable_rows("Left out")]
        return [*self.remarks, *notes, *rows, *columns[: len(unused)]]

    def _rows(self, why: str) -> str:
        count, numbers = self.skipped[why], self._numbers[why]
        more = f" and {count - len(numbers):,} more" if count > len(numbers) else ""
        rows = "row" if count == 1 else "rows"
        return f"Left out {count:,} {rows} {why}: {rows} {', '.join(numbers)}{more}."
