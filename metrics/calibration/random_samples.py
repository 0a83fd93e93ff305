"""Which gold is representative of its batch: that of all cases, or of a random sample."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from adjudication.gold import blocking_disputes, open_questions
from goldsmith_core.chunks import chunks
from labeling.cases.content import lacking
from labeling.models.cases import Case
from labeling.models.rubrics import Rubric
from labeling.review.case_reviews import reviews_under
from labeling.rounds.samples import RandomDraw, draws_under


class RandomPart(NamedTuple):
    cases: frozenset[int]
    on_a_leads_word: bool = False  # imported labels that a lead recorded as drawn at random


@dataclass(frozen=True)
class Sampling:
    """How far the labelling under one rubric version has come, and which of it was random."""

    draws: Sequence[RandomDraw]
    labelled: frozenset[int]  # they have had all their labels, or a ruling
    undecided: frozenset[int]  # in a blocking dispute, behind a question, or waiting for labels
    waiting: frozenset[int]  # waiting for labels
    # Whether each of these cases lacks a field of the rubric. It is true of an empty collection.
    cannot_be_labelled: Callable[[Collection[int]], bool]

    def random_part(self, cases: frozenset[int]) -> RandomPart:
        """The part of `cases` that is representative of them all.

        That is all of them if all are labelled, or else the random draws that could have picked
        any of them.
        """
        if self.cannot_be_labelled(cases - self.labelled):
            return RandomPart(cases & self.labelled)
        found, stated = frozenset[int](), False
        for draw in self.draws:
            new = (draw.reached & cases) - found
            if new and self._counts(draw) and self.cannot_be_labelled(cases - draw.pool - found):
                found, stated = found | new, stated or draw.round is None
        return RandomPart(found, stated)

    def has_uncompared(self, up_to: int) -> bool:
        """Whether a lead's statement held out any case up to this id."""
        return any(draw.uncompared and min(draw.drawn) <= up_to for draw in self.draws)

    def drawn_from(self, cases: frozenset[int], *, are_all: bool = True) -> frozenset[int]:
        """As `random_part`, but a draw still counts after cases have been added to its batch.

        Without `are_all`, the batch has further cases, which nobody has labelled.
        """
        if are_all and self.cannot_be_labelled(cases - self.labelled):
            return (cases & self.labelled) | (cases & self._reached)
        return cases & self._reached

    @cached_property
    def _reached(self) -> frozenset[int]:
        return frozenset[int]().union(*(draw.reached for draw in self.draws if self._counts(draw)))

    def _counts(self, draw: RandomDraw) -> bool:
        """A round's draw always counts. An imported sample stops counting once it is withdrawn."""
        return draw.round is not None or draw.uncompared or not draw.drawn.isdisjoint(self.labelled)


def sampling_under(rubric: Rubric, settled: Collection[int]) -> Sampling:
    """`settled` are the cases that have gold or are excluded."""
    unruled = reviews_under(rubric).filter(current_ruling=0)
    waiting = dict(unruled.filter(waiting=True).values_list("case", "was_complete"))
    disputed = {
        *blocking_disputes(rubric).values_list("case", flat=True),
        *open_questions(rubric).values_list("review__case", flat=True),
    }
    labelled_before = (case_id for case_id, was_complete in waiting.items() if was_complete)
    return Sampling(
        draws=draws_under(rubric),
        labelled=frozenset({*settled, *disputed, *labelled_before}),
        undecided=frozenset({*disputed, *waiting}),
        waiting=frozenset(waiting),
        cannot_be_labelled=lambda case_ids: _all_lack_a_field(rubric, case_ids),
    )


def _all_lack_a_field(rubric: Rubric, case_ids: Collection[int]) -> bool:
    # In small chunks, since the first case nearly always settles it.
    contents = Case.objects.values_list("content", flat=True)
    return all(
        lacking(content, rubric.spec.required_fields)
        for chunk in chunks(case_ids, 20)
        for content in contents.filter(pk__in=chunk)
    )
