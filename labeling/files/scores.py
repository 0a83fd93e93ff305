"""From a row to a judge's score that was made elsewhere."""

from collections.abc import Iterator
from dataclasses import dataclass

from labeling.files.columns import Columns
from labeling.files.reader import read_rows
from labeling.files.rows import Row, quoted
from labeling.files.source import Source

MOST_REPEATS = 100
COLUMNS = Columns(["case", "score"], ["repeat", "reason"])


@dataclass(frozen=True, slots=True)
class ScoreRow:
    where: str
    case: str
    score: float | None  # none for unscored
    repeat: int  # from 1
    reason: str


def read_scores(source: Source) -> Iterator[ScoreRow]:
    for row in read_rows(source, COLUMNS):
        yield ScoreRow(row.where, row.name("case"), _score(row), _repeat(row), row.prose("reason"))


def _score(row: Row) -> float | None:
    if "score" not in row.values:
        raise row.refusal("no score. Give null for a case that the judge could not score")
    score = row.number("score")
    if score is not None and not 0 <= score <= 1:
        raise row.refusal(
            f"score is {quoted(row.text('score'))}, but must be from 0 to 1. "
            "Divide a score out of 10 by 10"
        )
    return score


def _repeat(row: Row) -> int:
    repeat = row.number("repeat")
    if repeat is None:
        return 1
    if not (repeat.is_integer() and 1 <= repeat <= MOST_REPEATS):
        raise row.refusal(
            f"repeat is {quoted(row.text('repeat'))}, but counts from 1 to {MOST_REPEATS}"
        )
    return int(repeat)
