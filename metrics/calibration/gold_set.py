"""What a judge is measured against: the gold under its rubric, by split. It holds no score."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from adjudication.gold import Gold, excluded_cases, gold_for
from labeling.models.cases import Batch, Split, erased_cases, removed_cases
from labeling.models.rubrics import Rubric
from labeling.rounds.samples import picked_by_score
from metrics.calibration.cases_read import PlacedCase, placed_cases, with_cases_to_label
from metrics.calibration.models import CheckedBatch, checks_under
from metrics.calibration.random_samples import RandomPart, Sampling, sampling_under
from metrics.calibration.scores.visibility import Hidden, duplicates, hidden_cases
from metrics.stats.thresholds import Judged


@dataclass(frozen=True)
class BatchCases:
    """A batch's cases by split, less boundary examples and cases erased before they had gold."""

    id: int
    name: str
    tune: frozenset[int]
    held_out: frozenset[int]  # less copies of cases that were open: see `Duplicates`
    monitor: frozenset[int]  # those that were read: see `cases_read`
    all_in_rounds: bool  # no monitor case is left that a round could take


@dataclass(frozen=True)
class GoldSet:
    rubric: Rubric
    gold: dict[int, Gold]  # of every split
    group: dict[int, int]
    hidden: Hidden
    in_tune: frozenset[int]  # every case of the split, with gold or not
    tune: list[int]  # with gold, and with a score that may be read
    # Picked by a judge's scores and by no random draw. Their gold teaches, but is in no rate.
    aimed: frozenset[int]
    batches: list[BatchCases]  # the oldest first
    sampling: Sampling
    broken: frozenset[int]  # excluded after a reviewer reported them broken
    # The rest is what a check would use now: held-out cases representative of their batches.
    covered_batches: list[CheckedBatch]
    held_out: list[int]  # with gold
    excluded: list[int]  # excluded though nobody reported them broken, or never given their labels
    undecided: list[int]  # in a blocking dispute, behind a question, or waiting for labels
    waiting: int  # how many of those wait for labels
    # Held-out cases that have gold, but that a check cannot use.
    not_random: frozenset[int]
    seen_copies: int
    whole: Collection[Batch]  # the batches of which every monitor case was read
    tune_name: str = "tune"  # in sentences; a report on one batch puts that batch in its place

    def judged(self, case_ids: Sequence[int], scores: Mapping[int, float | None]) -> Judged:
        return Judged(
            np.array([scores.get(case_id) for case_id in case_ids], dtype=float),
            np.array([self.gold[case_id].acceptable for case_id in case_ids], dtype=bool),
            np.array([self.group[case_id] for case_id in case_ids], dtype=np.int64),
        )


def gold_set_for(rubric: Rubric, whole: Collection[Batch] = ()) -> GoldSet:
    """`whole` are the batches whose monitor cases are all wanted, with or without labels."""
    gold, hidden, excluded = gold_for(rubric), hidden_cases(rubric), excluded_cases(rubric)
    removed = set(removed_cases(rubric.project_id).values_list("pk", flat=True))
    if removed and checks_under(rubric).exists():  # they may have been about to refute it
        excluded = dict.fromkeys(removed, False) | excluded
    sampling = sampling_under(rubric, gold.keys() | excluded.keys())
    erased = erased_cases(rubric.project_id).values_list("pk", flat=True)
    seen_copies = duplicates(rubric.project).of_open
    left_out = {*rubric.example_cases.values_list("pk", flat=True), *seen_copies}
    left_out |= {*erased, *removed} - gold.keys() - excluded.keys()
    cases = placed_cases(rubric, whole)
    in_tune, batches = _by_batch(rubric, cases, left_out, hidden)
    in_tune -= removed
    evidence, covered_batches = set[int](), []
    for batch, part, last_case in _random_parts(rubric, batches, sampling):
        evidence |= part.cases
        covered_batches.append(
            CheckedBatch(
                id=batch.id,
                name=batch.name,
                cases=len(part.cases & gold.keys()),
                last_case=last_case,
                on_a_leads_word=part.on_a_leads_word,
            )
        )
    broken = frozenset(case_id for case_id, was_reported in excluded.items() if was_reported)
    with_gold = {case_id for batch in batches for case_id in batch.held_out if case_id in gold}
    return GoldSet(
        rubric=rubric,
        gold=gold,
        group={case.id: case.group for case in cases},
        hidden=hidden,
        in_tune=in_tune,
        tune=[case_id for case_id in gold if case_id in in_tune and case_id not in hidden],
        aimed=_aimed(rubric, batches, sampling),
        batches=batches,
        sampling=sampling,
        broken=broken,
        covered_batches=covered_batches,
        held_out=[case_id for case_id in gold if case_id in evidence],
        excluded=sorted(evidence - gold.keys() - sampling.undecided - broken),
        undecided=sorted(evidence & sampling.undecided),
        waiting=len(evidence & sampling.waiting),
        not_random=frozenset(with_gold - evidence),
        seen_copies=len(seen_copies.intersection(gold)),
        whole=whole,
    )


def _aimed(rubric: Rubric, batches: list[BatchCases], sampling: Sampling) -> frozenset[int]:
    picked = frozenset(picked_by_score(rubric))
    touched = (batch.tune for batch in batches if not picked.isdisjoint(batch.tune))
    return picked.difference(*map(sampling.drawn_from, touched))


def _by_batch(
    rubric: Rubric, cases: list[PlacedCase], left_out: set[int], hidden: Hidden
) -> tuple[frozenset[int], list[BatchCases]]:
    ids: dict[tuple[int, str], set[int]] = defaultdict(set)
    for case in cases:
        ids[case.batch, case.split].add(case.id)
    monitored = [batch for batch, split in ids if split == Split.MONITOR]
    partly = with_cases_to_label(rubric, monitored, left_out | hidden.sealed)
    names = list(rubric.project.batches.order_by("pk").values_list("pk", "name"))
    in_tune = frozenset[int]().union(*(ids[batch, Split.TUNE] for batch, _ in names))
    return in_tune, [
        BatchCases(
            batch,
            name,
            tune=frozenset(ids[batch, Split.TUNE] - left_out),
            held_out=frozenset(ids[batch, Split.HELD_OUT] - left_out),
            monitor=frozenset(ids[batch, Split.MONITOR] - left_out),
            all_in_rounds=batch not in partly,
        )
        for batch, name in names
    ]


def _random_parts(
    rubric: Rubric, batches: list[BatchCases], sampling: Sampling
) -> Iterator[tuple[BatchCases, RandomPart, int]]:
    """Each batch with random gold: that gold, and the id of the last case that it represents.

    Adding cases to a batch does not undo an earlier check. Until a larger sample covers them,
    checks go on speaking for the batch as it was then.
    """
    earlier = defaultdict(set)
    for checked in checks_under(rubric).values_list("batches", flat=True):
        for each in checked:
            earlier[each["id"]].add(each["last_case"])
    for batch in batches:
        if not batch.held_out:
            continue
        last_cases = sorted({max(batch.held_out | batch.tune), *earlier[batch.id]}, reverse=True)
        parts = {
            last: sampling.random_part(frozenset(c for c in batch.held_out if c <= last))
            for last in last_cases
        }
        largest = max(last_cases, key=lambda last: len(parts[last].cases))
        if parts[largest].cases:
            yield batch, parts[largest], largest
