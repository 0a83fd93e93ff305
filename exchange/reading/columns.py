"""Whose a column is and what it holds, as far as its heading and values say.

Values may show that a column is a rating. They never decide whose it is.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from exchange.files.verdicts import MOST_VALUES, OPPOSITES, VERDICT_WORDS, are_numbers
from exchange.reading.headings import (
    AGREES,
    AUTHOR,
    JUDGE,
    NO_NAME,
    NO_RATING,
    NOTE,
    PERSON,
    RATING,
    has,
    owner_of,
    topic_of,
    words_in,
)

AGREEING = {"agree": True, "agreed": True, "agrees": True}
AGREEING |= {f"dis{word}": False for word in AGREEING}
_TEXT_WORDS = ("question", "input", "message", "answer", "output", "reply", "response")


@dataclass(eq=False)
class Column:
    name: str  # in a `Row`
    heading: str
    values: set[str]  # each as its `value_key`

    @cached_property
    def words(self) -> set[str]:
        return set(words_in(self.heading))

    @property
    def is_note(self) -> bool:
        return has(self.heading, NOTE)

    @property
    def own_criterion(self) -> str:
        """`tone` in `human_tone`. In `rater_ana` or `ana_tone`, such a word may be a name."""
        is_said = has(self.heading, PERSON) and not has(self.heading, AUTHOR)
        return topic_of(self.heading) if is_said and "@" not in self.heading else ""

    def is_about(self, criterion: str) -> bool:
        return set() < {*words_in(criterion)} <= self.words

    @property
    def may_be_a_person(self) -> bool:
        """`Ana` may be, and `Consensus` or `gpt-4o` seldom is."""
        return "@" in self.heading or not has(self.heading, NO_NAME)

    @property
    def names_reviewers(self) -> bool:
        words = self.words - {"id", "name", "labeled", "labelled", "reviewed", "rated"}
        return bool(words & AUTHOR) and words <= PERSON | AUTHOR

    @cached_property
    def has_few_values(self) -> bool:
        return 0 < len(self.values) <= MOST_VALUES and all(len(v) <= 30 for v in self.values)

    def says_pass_or_fail(self, bands: Collection[str] = ()) -> bool:
        return 2 * sum(v in VERDICT_WORDS or v in bands for v in self.values) > len(self.values)

    @cached_property
    def is_plain(self) -> bool:
        """Whether it holds yes and no, pass and fail, or numbers."""
        plain = sum(value in OPPOSITES or are_numbers([value]) for value in self.values)
        return 2 * plain > len(self.values) or self.says_pass_or_fail()

    @property
    def may_rate(self) -> bool:
        return (self.has_few_values or self.is_plain) and not has(self.heading, NOTE | NO_RATING)

    @property
    def rates(self) -> bool:
        """Told by the values, or by the heading if the values are words such as `grounded`."""
        is_humans = "human" in self.words and self.words.isdisjoint(_TEXT_WORDS)
        named = has(self.heading, RATING) or is_humans or self.words == {"expert"}
        is_author = self.words <= AUTHOR and not self.says_pass_or_fail()
        is_plain = self.is_plain or self.values <= AGREEING.keys()
        return self.may_rate and (named or is_plain) and not is_author

    @property
    def is_bare(self) -> bool:
        """Whether its heading, such as `verdict`, says only that it is a rating."""
        heading = self.heading
        return self.rates and has(heading, RATING) and not (topic_of(heading) or owner_of(heading))

    def shows_a_verdict(self, bands: Collection[str] = ()) -> bool:
        """Whether, as a slice, it would tell what a person or a judge made of the case."""
        is_named = has(self.heading, PERSON | RATING | AGREES | NOTE | {"judge", "correct"})
        is_a_judges = has(self.heading, JUDGE) and self.rates
        return is_named or is_a_judges or self.says_pass_or_fail(bands)


def ratings_meant(note: Column, ratings: Sequence[Column]) -> list[Column]:
    """`Ana's note` goes with `Ana` and not with `Ana Lee`, and plain `Notes` goes with all."""

    def fit(rating: Column) -> tuple[int, int]:
        own = rating.words - RATING - AUTHOR - {"s"}
        shared = len(own & note.words)
        return shared, -len(own - note.words) if shared else 0

    best = max(map(fit, ratings), default=None)
    return [rating for rating in ratings if fit(rating) == best]
