"""Which values in a column of labels or scores mean acceptable.

Words such as pass and fail are understood. For any other value the user has to say, because in
some files 1 or `true` marks a defect.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from exchange.tables.columns import letters
from exchange.tables.rows import Formatted, Row, as_number, keyword, trimmed
from exchange.tables.source import RatingColumn, Source
from goldsmith_core.errors import Refused

_GOOD = ("pass", "passed", "good", "correct", "acceptable")
_BAD = ("fail", "failed", "bad", "incorrect", "unacceptable")
VERDICT_WORDS = dict.fromkeys(_GOOD, True) | dict.fromkeys(_BAD, False)
_PAIRS = {"yes": "no", "y": "n", "true": "false", "t": "f", "1": "0"}
OPPOSITES = _PAIRS | {second: first for first, second in _PAIRS.items()}
NO_VALUE = ("", "nan", "n/a", "#n/a", "na", "<na>", "null", "-", "?")
NO_SCORE = (*NO_VALUE, "none", "error", "parse_error", "timeout")  # an error is never a fail
MOST_VALUES = 11  # as many as a rubric has bands
USUAL_SCALES = ((0, 1), (1, 5), (0, 5), (0, 10), (0, 100))


def value_key(text: str) -> str:
    """`Very Poor.` is `very-poor`, and `4.0` is `4`."""
    number = as_number(text)
    return keyword(text).rstrip(".") if number is None else f"{number:.12g}"


def ratings_in(row: Row, column: str) -> list[str]:
    """A cell's one rating, or each in its list. A missing one, such as `nan`, is empty."""
    value = row.values.get(column)
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = row.nested(column)
    if isinstance(value, Formatted):  # a workbook may show 0.759 as 76%
        value = value.number
    texts = map(trimmed, value if isinstance(value, list) else [value])
    return ["" if text.casefold() in NO_VALUE else text for text in texts]


def said_to_pass(source: Source, heading: str) -> tuple[set[str], bool]:
    """The values that the user named, and whether they named them for this column alone."""
    pairs = [entry.rpartition("=") for entry in source.passing]
    own = {value_key(value) for name, _, value in pairs if letters(name) == letters(heading)}
    return own or {value_key(value) for name, _, value in pairs if not name}, bool(own)


def in_order(values: Iterable[str]) -> list[str]:
    return sorted(values, key=lambda value: (as_number(value) is None, as_number(value), value))


def are_numbers(values: Iterable[str]) -> bool:
    return all(as_number(value) is not None for value in values)


def passing_values(source: Source, heading: str, values: Collection[str]) -> set[str]:
    """The values that mean acceptable. Refuses with a question if that is not known."""
    said, for_this_column = said_to_pass(source, heading)
    offered = {*values, *(OPPOSITES[value] for value in values if value in OPPOSITES)}
    plain = {value for value in values if VERDICT_WORDS.get(value)}
    passing: set[str] | None = None
    if fitting := said & offered:
        # With `--pass ok`, "pass" still passes. But `--pass bad` reverses their meaning.
        passing = fitting if for_this_column or fitting & {*_BAD} else fitting | plain
    elif all(value in VERDICT_WORDS for value in values):
        passing = plain
    return record_passing(source, heading, offered, passing)


def record_passing(
    source: Source, heading: str, values: Collection[str], passing: set[str] | None
) -> set[str]:
    """Shows the user how a column's values are read, or asks if `passing` is None."""
    shown = None if passing is None else in_order(passing)
    source.found.ratings[heading] = RatingColumn(
        values=in_order(values), passing=shown, continuous=False
    )
    if passing is None:
        raise Refused(
            f"{source.name}: which values of {heading} mean that the answer is good? "
            f"It has {', '.join(in_order(values)[:20])}."
        )
    if any(VERDICT_WORDS.get(value) != (value in passing) for value in values):
        sides = {"good": in_order(passing), "bad": in_order({*values} - passing)}
        read = [f"{', '.join(some[:20])} as {name}" for name, some in sides.items() if some]
        source.found.remark(f"In {heading}, read {' and '.join(read)}.")
    return passing


@dataclass(frozen=True)
class Scale:
    worst: float
    best: float

    def __str__(self) -> str:
        return f"{self.worst:g} to {self.best:g}"

    def share(self, score: float) -> float:
        """From 0 for the worst score to 1 for the best."""
        return (score - self.worst) / (self.best - self.worst) + 0.0

    @classmethod
    def parse(cls, text: str) -> "Scale":
        """`1-5`, or `5-1` where lower is better."""
        worst, _, best = text.strip().replace(" to ", "-").replace("–", "-")[1:].partition("-")
        low, high = as_number(text.strip()[:1] + worst), as_number(best)
        if low is None or high is None or low == high:
            raise Refused(f"{text!r} is no scale. Give its worst and best score, such as 1-5.")
        return cls(low, high)

    @classmethod
    def around(cls, scores: Collection[float]) -> "Scale":
        """The narrowest usual scale that holds these scores."""
        low, high = min(scores), max(scores)
        fitting = (scale for scale in USUAL_SCALES if scale[0] <= low and high <= scale[1])
        return cls(*next(fitting, (min(low, 0), max(high, 1))))
