"""The inputs of a search for a better judge, as plain values."""

from dataclasses import dataclass, field
from typing import Protocol

from labeling.cases.content import Content
from labeling.rubrics.spec import Example, RubricSpec

# The test gets a third of the bad groups. With fewer than this in all, it cannot show a gain.
FEWEST_BAD_GROUPS = 30


@dataclass(frozen=True)
class GoldCase:
    pk: int
    group: int
    acceptable: bool
    # Only the cases to learn from have these fields, so no other case's notes can reach a prompt.
    key: str = ""
    band: str = ""
    notes: tuple[str, ...] = ()  # the ruling's reason, then the notes of those who agree with gold
    content: Content = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Wording:
    """The part of a judge that the search changes."""

    steps: list[str]
    examples: list[Example]


@dataclass(frozen=True)
class Opinion:
    score: float | None  # None if the judge gave no score
    reason: str = ""


@dataclass(frozen=True)
class Material:
    """`learn`, `choose` and `test` share no group."""

    rubric: RubricSpec
    start: Wording
    false_pass_cost: float
    learn: list[GoldCase]
    choose: list[GoldCase]
    test: list[GoldCase]
    bad_groups: int  # in all of `tune`

    @property
    def can_show_a_gain(self) -> bool:
        return self.bad_groups >= FEWEST_BAD_GROUPS and bool(self.test)


class OverBudget(Exception):
    pass


class Models(Protocol):
    """The paid calls. Asking the same thing again costs nothing. Each may raise `OverBudget`."""

    def judge(self, wording: Wording, cases: list[GoldCase]) -> list[Opinion]: ...

    def write(self, prompt: str) -> str: ...

    def leaves_enough_to_test(self, wording: Wording) -> bool:
        """Whether the budget covers trying this wording and then testing it."""
