"""From a row to a judge's score that was made elsewhere."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from exchange.files import case_columns, quotes
from exchange.files.cases import case_named, text_of
from exchange.files.fields import content_of, named_row
from exchange.files.quotes import Quotes, quotes_in
from exchange.files.verdicts import (
    MOST_VALUES,
    NO_SCORE,
    Scale,
    passing_values,
    ratings_in,
    value_key,
)
from exchange.tables.columns import Columns
from exchange.tables.reader import read_rows
from exchange.tables.rows import Row, as_number, quoted
from exchange.tables.source import Source
from exchange.tools import deepeval
from goldsmith_core.errors import Refused

MOST_REPEATS = 100
_TEXT = "(text)"
ALIASES = {"case": ["id", "case_id"], "reason": ["rationale", "explanation"]}
COLUMNS = Columns(
    [("case", "input"), "score"],
    ["repeat", "reason", "error", "actual_output"],
    ALIASES | quotes.ALIASES,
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
    first, passing = _survey(source)
    scale = Scale.parse(source.scale or "0-1")
    source.reading_share = 0.5
    for row in read_rows(source, COLUMNS, _test_run):
        source.found.columns.pop(_TEXT, None)  # it is no column of the file
        with source.rejecting(row.where):
            case, text = (row.text("case"), row.text(_TEXT)) if row.text(_TEXT) else case_named(row)
            reason = "\n\n".join(filter(None, map(row.prose, ("reason", "error"))))
            score, repeat = _score(row, passing, scale, source), _repeat(row, first)
            yield ScoreRow(row.where, case, score, repeat, reason, text, quotes_in(row))


def _test_run(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    for row in rows:
        if "metricsData" not in row.values:
            yield row
        elif result := deepeval.metric_in_run(row, source):
            case = deepeval.case_in_run(row).values
            content = content_of(named_row(row.where, case, case_columns.COLUMNS), source)
            error = result.values.get("error")
            score = None if error else result.values.get("score")
            reason = result.values.get("reason")
            values = {"case": case["id"], "score": score, "reason": reason, "error": error}
            yield Row(row.where, values | {_TEXT: text_of(content)})
        else:
            source.found.skip(row.where, "with no result for the metric")


def _survey(source: Source) -> tuple[int, set[str] | None]:
    """The first repeat's number, and for a file of verdicts the values that pass.

    People count repeats from 1, and programs from 0.
    """
    first, values = 1, set[str]()
    with suppress(Refused):  # The full read will report it.
        for row in read_rows(source, COLUMNS, _test_run):
            if len(values) <= MOST_VALUES:
                given = ratings_in(row, "score")
                values.update(value_key(text) for text in given if text.casefold() not in NO_SCORE)
            first = 0 if row.number("repeat") == 0 else first
            if len(values) > MOST_VALUES and (not first or "repeat" not in row.values):
                break
    # A word among numbers is a slip, which is refused with its row.
    words = 2 * sum(as_number(value) is None for value in values) > len(values)
    if source.passing or (words and len(values) <= MOST_VALUES):
        if len(values) > MOST_VALUES:
            raise Refused(f"{source.name} has too many different scores for them to be verdicts.")
        return first, passing_values(source, source.found.heading("score"), values)
    return first, None


def _score(row: Row, passing: set[str] | None, scale: Scale, source: Source) -> float | None:
    if "score" not in row.values:
        raise row.refusal("no score. Give null for a case that the judge could not score")
    if row.text("score").casefold() in NO_SCORE:
        return None
    if row.text("error"):
        raise row.refusal("there is both a score and an error. An error is never a score")
    if passing is not None:
        return float(value_key(row.text("score")) in passing)
    score = scale.share(row.number("score") or 0.0)
    # A weighted mean of tens can come out a hair over 1.
    if not 0 <= round(score, 9) <= 1:
        source.found.lacks_scale = True
        raise row.refusal(f"score is {quoted(row.text('score'))}, but must be from {scale}")
    return min(1.0, max(0.0, score))


def _repeat(row: Row, first: int) -> int:
    repeat = row.number("repeat")
    if repeat is None:
        return 1
    if not (repeat.is_integer() and 0 <= repeat - first < MOST_REPEATS):
        raise row.refusal(
            f"repeat is {quoted(row.text('repeat'))}, but counts from 1 to {MOST_REPEATS}"
        )
    return int(repeat) - first + 1
