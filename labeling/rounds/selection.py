"""Choosing the cases for a round."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Project
from goldsmith_core.errors import Refused
from labeling.cases.batches import find_batch
from labeling.cases.content import lacking
from labeling.cases.ordering import in_order
from labeling.models.cases import Case, Split
from labeling.models.labels import CaseReview
from labeling.models.rounds import Round
from labeling.models.rubrics import Rubric
from labeling.rounds.second_opinions import is_single, with_somebody_to_ask

SLICES_FROM = 500  # cases at each end of the project
MOST_SLICES, MOST_VALUES = 100, 30


@dataclass(frozen=True)
class Selection:
    batch: str | None = None
    where: dict[str, str] = field(default_factory=dict)  # slice to value
    sample: int | None = None
    stratify: str | None = None  # a slice, each of whose values gets an equal share of the sample
    pilot: bool = False  # from `tune` only, so that reworking the rubric never touches held-out
    split: str | None = None
    second_opinion: bool = False  # the cases with a single label, and not those without gold
    for_a_sheet: bool = False  # a second opinion that no member need be able to give

    @property
    def chosen(self) -> Round.Chosen:
        if self.second_opinion:
            return Round.Chosen.SECOND_OPINION
        if self.where:
            return Round.Chosen.FILTER
        if self.stratify:
            return Round.Chosen.STRATIFIED
        return Round.Chosen.RANDOM if self.sample else Round.Chosen.ALL


@dataclass(frozen=True)
class Draw:
    case_ids: list[int]  # in random order
    # What a random draw picked, in random order: `case_ids`, and cases that are labelled already.
    # Empty when a filter or strata chose the cases.
    sample: list[int]
    pool: list[int]  # the ids that `sample` was drawn from
    lacking: dict[str, list[str]]  # left out: case id to the fields that it lacks
    held_out_groups: int
    parts: tuple["Draw", ...] = ()  # where several draws were mixed, each has its own `sample`


def draw(
    project: Project,
    rubrics: Sequence[Rubric],
    selection: Selection,
    *,
    among: Collection[int] | None = None,
    again: bool = False,
    besides: Collection[int] = (),
) -> Draw:
    """`among` narrows the draw to those ids. `besides` are treated as labelled already."""
    if selection.sample is not None and selection.sample < 1:
        raise Refused("A sample has at least one case.")
    if selection.stratify and not selection.sample:
        raise Refused("A stratified round needs a sample size.")
    if selection.split not in (None, *Split.values):
        raise Refused(f"There is no split {selection.split!r}: {', '.join(Split.values)}.")
    if selection.pilot and selection.split not in (None, Split.TUNE):
        raise Refused(f"A pilot draws from tune alone, so not from {selection.split}.")
    strata, incomplete, held_out = defaultdict(list), {}, {}
    matching, taken = _matching(project, rubrics, selection), _is_taken(rubrics, again)
    unlabelled = matching.filter(~taken).order_by("id")
    if selection.second_opinion:
        unlabelled = matching.filter(is_single(rubrics)).order_by("id")
        singles = [
            pk for pk in unlabelled.values_list("pk", flat=True) if among is None or pk in among
        ]
        is_for_anyone = selection.for_a_sheet and singles
        among = set(singles) if is_for_anyone else with_somebody_to_ask(project, rubrics, singles)
    required = list(dict.fromkeys(name for r in rubrics for name in r.spec.required_fields))
    columns = ("pk", "key", "content", "slices", "split", "group")
    for case in unlabelled.values_list(*columns, named=True).iterator():
        wanted = (among is None or case.pk in among) and case.pk not in besides
        if not wanted or not _matches(case.slices, selection):
            continue
        if missing := lacking(case.content, required):
            incomplete[case.key] = missing
            continue
        strata[case.slices.get(selection.stratify)].append(case.pk)
        if case.split == Split.HELD_OUT:
            held_out[case.pk] = case.group
    if selection.stratify and list(strata) == [None]:
        raise Refused(f"None of these cases has the slice {selection.stratify!r}.")
    ids = sample_of(list(strata.values()), selection.sample)
    groups = {held_out[case_id] for case_id in ids if case_id in held_out}
    if among is not None or selection.where or selection.stratify or not ids:
        return Draw(ids, [], [], incomplete, len(groups))
    states = matching.annotate(taken=taken).order_by("id").values_list("pk", "taken")
    labelled = [pk for pk, is_taken in states if is_taken or pk in besides]
    eligible = list(chain(*strata.values()))
    sample = with_labelled(ids, labelled, len(ids) / len(eligible))
    return Draw(ids, sample, eligible + labelled, incomplete, len(groups))


def with_labelled(drawn: list[int], labelled: list[int], chance: float) -> list[int]:
    """Give each labelled case the chance that the others had, and a random place among them.

    Without this, a sample that follows a round over the easy cases would hold only hard ones.
    """
    picked = [case_id for case_id in labelled if random.random() < chance]
    random.shuffle(picked)
    return _interleaved(drawn, picked)


def mixed(one: Draw, other: Draw) -> Draw:
    """Two draws for one round, in which a case's place says nothing of its draw."""
    ids, groups = _interleaved(one.case_ids, other.case_ids), one.held_out_groups
    lacking = one.lacking | other.lacking
    return Draw(ids, [], [], lacking, groups + other.held_out_groups, parts=(one, other))


def _interleaved(one: list[int], other: list[int]) -> list[int]:
    """At random, but with each list's own order kept."""
    turns = [iter(one)] * len(one) + [iter(other)] * len(other)
    random.shuffle(turns)
    return [next(turn) for turn in turns]


def _is_taken(rubrics: Sequence[Rubric], again: bool) -> Exists:
    taken = (
        Q(waiting=True) if again else Q(waiting=True) | Q(complete=True) | Q(current_ruling__gt=0)
    )
    version_ids = [rubric.labels_version_id for rubric in rubrics]
    return Exists(CaseReview.objects.filter(taken, case=OuterRef("pk"), rubric__in=version_ids))


def _matching(project: Project, rubrics: Sequence[Rubric], selection: Selection) -> QuerySet[Case]:
    cases = project.cases.filter(erased_at=None, removed_at=None).exclude(example_of__in=rubrics)
    if selection.batch is not None:
        cases = cases.filter(batch=find_batch(project, selection.batch))
    split = Split.TUNE if selection.pilot else selection.split
    return cases.filter(split=split) if split else cases


def _matches(slices: dict[str, str], selection: Selection) -> bool:
    return all(slices.get(name) == value for name, value in selection.where.items())


def sample_of(strata: list[list[int]], size: int | None) -> list[int]:
    """Take one case from each stratum in turn, until the sample is full. Returns them shuffled."""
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
