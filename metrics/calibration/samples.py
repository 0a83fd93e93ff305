"""Which of a batch's labelled cases are a random sample of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Q

from labeling.models.rounds import Round
from labeling.models.rubrics import Rubric


@dataclass(frozen=True)
class Sample:
    pool: frozenset[int]  # the batch's cases that had an equal chance
    drawn: frozenset[int]
    rounds: tuple[int, ...]


def samples_of(rubric: Rubric, batch: frozenset[int]) -> list[Sample]:
    """Each random round, alone and joined to those before it that left exactly its pool."""
    found: list[Sample] = []
    for new in _single_rounds(rubric, batch):
        found += [
            Sample(old.pool, old.drawn | new.drawn, old.rounds + new.rounds)
            for old in found
            if old.pool - old.drawn == new.pool
        ]
        found.append(new)
    return found


def _single_rounds(rubric: Rubric, batch: frozenset[int]) -> Iterator[Sample]:
    rounds = rubric.project.rounds.filter(
        Q(rubrics=rubric.basis_id) | Q(rubrics__rewords=rubric.basis_id),
        chosen__in=[Round.Chosen.RANDOM, Round.Chosen.ALL],
    )
    for round in rounds.order_by("number"):
        drawn = batch.intersection(round.slots.values_list("case", flat=True))
        if drawn and round.chosen == Round.Chosen.ALL:
            yield Sample(drawn, drawn, (round.number,))
        elif drawn:
            runs = round.selections[0]["pool"]
            pool = batch.intersection(c for first, last in runs for c in range(first, last + 1))
            yield Sample(pool, drawn, (round.number,))
