"""Choosing the cases for a round."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Project
from accounts.refusals import Refused
from labeling.content import lacking
from labeling.models.cases import Case, Split
from labeling.models.labels import Sheet
from labeling.models.rounds import Round
from labeling.models.rubrics import Rubric
from labeling.ordering import in_order

SLICES_FROM = 500  # cases at each end of the project
MOST_SLICES, MOST_VALUES = 100, 30


@dataclass(frozen=True)
class Selection:
    batch: str | None = None
    where: dict[str, str] = field(default_factory=dict)  # slice to value
    sample: int | None = None
    stratify: str | None = None  # a slice, each of whose values gets an equal share of the sample
    pilot: bool = False  # from `tune` only, so that reworking the rubric never touches held-out

    @property
    def chosen(self) -> Round.Chosen:
        if self.where:
            return Round.Chosen.FILTER
        if self.stratify:
            return Round.Chosen.STRATIFIED
        return Round.Chosen.RANDOM if self.sample else Round.Chosen.ALL


@dataclass(frozen=True)
class Draw:
    case_ids: list[int]  # in random order
    pool: list[int]  # the ids that they were drawn from, in order
    lacking: dict[str, list[str]]  # left out: case id to the fields that it lacks
    held_out_groups: int


def draw(
    project: Project,
    rubrics: Sequence[Rubric],
    selection: Selection,
    *,
    among: Collection[int] | None = None,
    again: bool = False,
) -> Draw:
    if selection.sample is not None and selection.sample < 1:
        raise Refused("A sample has at least one case.")
    if selection.stratify and not selection.sample:
        raise Refused("A stratified round needs a sample size.")
    strata, incomplete, held_out = defaultdict(list), {}, {}
    cases = _unlabelled(project, rubrics, selection, again).order_by("id")
    columns = ("pk", "key", "content", "slices", "split", "group")
    for case in cases.values_list(*columns, named=True).iterator():
        if (among is not None and case.pk not in among) or not _matches(case.slices, selection):
            continue
        if missing := lacking(case.content, rubrics[0].spec.fields):
            incomplete[case.key] = missing
            continue
        strata[case.slices.get(selection.stratify)].append(case.pk)
        if case.split == Split.HELD_OUT:
            held_out[case.pk] = case.group
    if selection.stratify and list(strata) == [None]:
        raise Refused(f"None of these cases has the slice {selection.stratify!r}.")
    ids = _sample(list(strata.values()), selection.sample)
    groups = {held_out[case_id] for case_id in ids if case_id in held_out}
    return Draw(ids, sorted(chain(*strata.values())), incomplete, len(groups))


def _unlabelled(
    project: Project, rubrics: Sequence[Rubric], selection: Selection, again: bool
) -> QuerySet[Case]:
    taken = Q(waiting=True) if again else Q(waiting=True) | Q(complete=True) | Q(standing__gt=0)
    sheets = Sheet.objects.filter(
        taken, case=OuterRef("pk"), rubric__in=[r.basis_id for r in rubrics]
    )
    cases = project.cases.filter(~Exists(sheets), erased_at=None).exclude(example_of__in=rubrics)
    if selection.batch is not None:
        if not project.batches.filter(name=selection.batch).exists():
            raise Refused(f"{project.slug} has no batch {selection.batch!r}.")
        cases = cases.filter(batch__name=selection.batch)
    return cases.filter(split=Split.TUNE) if selection.pilot else cases


def _matches(slices: dict[str, str], selection: Selection) -> bool:
    return all(slices.get(name) == value for name, value in selection.where.items())


def _sample(strata: list[list[int]], size: int | None) -> list[int]:
    """Deal from each shuffled stratum in turn, so that a small one gives all that it has."""
    random.shuffle(strata)
    dealt = []
    for stratum in strata:
        random.shuffle(stratum)
        dealt += list(enumerate(stratum))
    dealt.sort(key=lambda pair: pair[0])
    ids = [case_id for _, case_id in dealt[:size]]
    random.shuffle(ids)
    return ids


def some_slices(project: Project) -> dict[str, list[str]]:
    """Slices and their values, to suggest, from the oldest and the newest cases."""
    oldest = in_order(Case, project).values_list("slices", flat=True)
    found = defaultdict(set)
    for slices in chain(oldest[:SLICES_FROM], oldest.reverse()[:SLICES_FROM]):
        for name, value in slices.items():
            found[name].add(value)
    return {name: sorted(found[name]) for name in sorted(found)[:MOST_SLICES]}
