"""From a row to a judge's score that was made elsewhere."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from goldsmith_core.errors import Refused
from goldsmith_core.tables.columns import Columns
from goldsmith_core.tables.reader import read_rows
from goldsmith_core.tables.rows import Row, quoted
from goldsmith_core.tables.source import Source
from labeling.files import case_columns, quotes
from labeling.files.cases import text_of
from labeling.files.fields import content_of, named_row
from labeling.files.quotes import Quotes, quotes_in
from labeling.files.tools import deepeval

MOST_REPEATS = 100
_TEXT = "(text)"
ALIASES = {"case": ["id", "case_id"], "reason": ["rationale", "explanation"]}
COLUMNS = Columns(
    ["case", "score"], ["repeat", "reason", "error", *quotes.FIELDS], ALIASES | quotes.ALIASES
)


@dataclass(frozen=True, slots=True)
class ScoreRow:
    where: str
    case: str
    score: float | None  # none for unscored
    repeat: int = 1  # from 1
    reason: str = ""
    text: str = ""  # `text_of` the case that was scored, where the file holds it
    quotes: Quotes = ()


def read_scores(source: Source) -> Iterator[ScoreRow]:
    source.reading_share = 0.0
    first = _first_repeat(source)
    source.reading_share = 0.5
    for row in read_rows(source, COLUMNS, _test_run):
        text = row.text(_TEXT)
        case = row.name("case", required=not text)
        reason = "\n\n".join(filter(None, map(row.prose, ("reason", "error"))))
        score, repeat = _score(row), _repeat(row, first)
        source.found.columns.pop(_TEXT, None)  # it is not one of the file's columns
        yield ScoreRow(row.where, case, score, repeat, reason, text, quotes_in(row))


def _test_run(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    for row in rows:
        if "metricsData" not in row.values:
            yield row
        elif result := deepeval.metric_in_run(row, source):
            case = deepeval.case_in_run(row).values
            content = content_of(named_row(row.where, case, case_columns.COLUMNS))
            error = result.values.get("error")
            score = None if error else result.values.get("score")
            reason = result.values.get("reason")
            values = {"case": case["id"], "score": score, "reason": reason, "error": error}
            yield Row(row.where, values | {_TEXT: text_of(content)})
        else:
            source.found.skip(row.where, "with no result for the metric")


def _first_repeat(source: Source) -> int:
    """People count repeats from 1, and programs from 0."""
    with suppress(Refused):  # The full read will report the error.
        for row in read_rows(source, COLUMNS, _test_run):
            if "repeat" not in row.values:
                break
            if row.number("repeat") == 0:
                return 0
    return 1


def _score(row: Row) -> float | None:
    if "score" not in row.values:
        raise row.refusal("no score. Give null for a case that the judge could not score")
    score = row.number("score")
    if score is not None and row.text("error"):
        raise row.refusal("there is both a score and an error. An error is never a score")
    # A weighted mean of tens can come out a hair over 1.
    if score is not None and not 0 <= round(score, 9) <= 1:
        raise row.refusal(
            f"score is {quoted(row.text('score'))}, but must be from 0 to 1. "
            "Divide a score out of 10 by 10"
        )
    return None if score is None else min(1.0, max(0.0, score))


def _repeat(row: Row, first: int) -> int:
    repeat = row.number("repeat")
    if repeat is None:
        return 1
    if not (repeat.is_integer() and 0 <= repeat - first < MOST_REPEATS):
        raise row.refusal(
            f"repeat is {quoted(row.text('repeat'))}, but counts from 1 to {MOST_REPEATS}"
        )
    return int(repeat) - first + 1
