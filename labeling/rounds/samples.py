"""The record of random samples. Only a random sample's gold says anything about its batch."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.models.cases import Batch
from labeling.models.labels import CaseReview, Label
from labeling.models.rounds import Round, Sample, Slot
from labeling.models.rubrics import Rubric
from labeling.rounds.selection import Draw
from labeling.sheets.sampling import only_sent, reached_on_sheets


class RandomDraw(NamedTuple):
    pool: frozenset[int]  # the cases that had an equal chance
    drawn: frozenset[int]
    # The drawn cases that the reviewers have come to. They work in a random order, so this is a
    # random sample too while the round is unfinished.
    reached: frozenset[int]
    round: int | None  # its number; none when a lead recorded imported labels as random
    uncompared: bool = False  # see `Sample.uncompared`


def record_draw(round: Round, drawn: Draw) -> None:
    new = set(drawn.case_ids)
    for version_id in round.version_ids:
        round.samples.create(
            rubric_id=version_id,
            pool=as_ranges(drawn.pool),
            cases=drawn.sample,
            already_labelled=as_ranges(c for c in drawn.sample if c not in new),
        )


@transaction.atomic
def record_imported_as_random(rubric: Rubric, batch: Batch, actor: User | None) -> int:
    """Take a lead's word that the batch's cases with imported labels were drawn at random.

    Returns how many they are. It replaces an earlier statement about the same batch.
    """
    lock_project(batch.project)
    imported = Label.objects.filter(
        review__rubric=rubric.labels_version_id, review__case__batch=batch, assignment=None
    )
    cases = sorted(set(imported.values_list("review__case", flat=True)))
    if not cases:
        raise Refused(f"No case of {batch} has an imported label under {rubric}.")
    sample = {"cases": cases, "pool": as_ranges(batch.cases.values_list("pk", flat=True))}
    stated = batch.samples.filter(rubric=rubric.labels_version_id, uncompared=False)
    if stated.order_by("pk").values(*sample).last() != sample:
        batch.samples.create(rubric_id=rubric.labels_version_id, **sample)
        detail = f"{counted(len(cases), 'case')} of {batch}, under {rubric}"
        audit.record(batch.project, actor, "recorded a random sample", detail)
    return len(cases)


def record_uncompared(rubric: Rubric, batch: Batch, cases: list[int], actor: User | None) -> None:
    """Take a lead's word that these are a random sample which nobody has compared with a judge."""
    pool = as_ranges(batch.cases.values_list("pk", flat=True))
    batch.samples.create(
        rubric_id=rubric.labels_version_id, pool=pool, cases=cases, uncompared=True
    )
    detail = f"{counted(len(cases), 'case')} of {batch}, under {rubric}"
    audit.record(batch.project, actor, "held out a random sample", detail)


def with_imported_labels(rubric: Rubric, case_ids: Iterable[int]) -> list[str]:
    """The names of the batches in which some of these cases have an imported label."""
    imported = Label.objects.filter(review__rubric=rubric.labels_version_id, assignment=None)
    names = imported.values_list("review__case__batch__name", flat=True).distinct()
    return sorted(
        {name for chunk in chunks(case_ids) for name in names.filter(review__case__in=chunk)}
    )


def picked_by_score(rubric: Rubric) -> set[int]:
    """The cases of rounds that picked unlabelled ones by a judge's scores."""
    rounds = Round.objects.filter(
        Q(rubrics=rubric.labels_version_id) | Q(rubrics__rewords=rubric.labels_version_id),
        chosen__in=[Round.Chosen.AIMED, Round.Chosen.SCORE],
        again=False,
    )
    return set(Slot.objects.filter(round__in=rounds).values_list("case", flat=True))


def draws_under(rubric: Rubric) -> list[RandomDraw]:
    """The oldest first."""
    samples = Sample.objects.filter(rubric=rubric.labels_version_id).order_by("pk")
    stated = samples.filter(round=None, uncompared=False)
    last_of_batch = dict(stated.values_list("batch", "pk")).values()
    unfilled = Slot.objects.filter(
        round__in=samples.values("round"), state__in=[Slot.State.OPEN, Slot.State.CANCELLED]
    )
    # A case is finished too if its round closed, and took the one label that it had as gold.
    filled = Slot.objects.filter(round=OuterRef("round"), case=OuterRef("case"))
    settled = CaseReview.objects.filter(case=OuterRef("case"), rubric=rubric.labels_version_id)
    unfilled = unfilled.exclude(
        Q(state=Slot.State.CANCELLED)
        & Exists(filled.filter(state=Slot.State.FILLED))
        & Exists(settled.filter(one_is_enough=True, was_complete=True))
    )
    unfinished = defaultdict[int | None, set[int]](set)
    for round_id, case_id in unfilled.values_list("round", "case").iterator():
        unfinished[round_id].add(case_id)
    on_sheets, unread = reached_on_sheets(rubric.project_id), only_sent(rubric.project_id)
    return [
        RandomDraw(
            pool=frozenset(from_ranges(sample.pool)),
            drawn=frozenset(sample.cases),
            reached=frozenset(_reached(sample, unfinished[sample.round_id]))
            - unread[sample.round_id]
            | on_sheets[sample.round_id].intersection(sample.cases),
            round=sample.round.number if sample.round else None,
            uncompared=sample.uncompared,
        )
        for sample in samples.select_related("round").defer("round__selections")
        if sample.round or sample.uncompared or sample.pk in last_of_batch
    ]


def _reached(sample: Sample, unfinished: Collection[int]) -> list[int]:
    if sample.round_id is None:
        return list(sample.cases)
    return reached_so_far(sample.cases, unfinished, set(from_ranges(sample.already_labelled)))


def reached_so_far(
    order: list[int], unfinished: Collection[int], already_labelled: Collection[int]
) -> list[int]:
    """The start of `order` that reviewers have come to: up to the last case that they finished.

    An unfinished case before that one is included. Leaving it out would bias the sample, because
    reviewers defer the hard cases.
    """
    end = len(order)
    for at in reversed(range(len(order))):
        if order[at] not in already_labelled:
            if order[at] not in unfinished:
                return order[:end]
            end = at
    return []


def as_ranges(ids: Iterable[int]) -> list[list[int]]:
    """1, 2, 3 and 7 as [[1, 3], [7, 7]]."""
    ranges: list[list[int]] = []
    for number in sorted(ids):
        if ranges and ranges[-1][1] == number - 1:
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    return ranges


def from_ranges(ranges: list[list[int]]) -> Iterator[int]:
    return chain.from_iterable(range(first, last + 1) for first, last in ranges)
