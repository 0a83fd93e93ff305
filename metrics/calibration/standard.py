"""What a judge is measured against: the gold under its rubric, by split. It holds no score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from adjudication.gold import Gold, excluded_cases, gold_for
from labeling.models.cases import Split
from labeling.models.rubrics import Rubric
from metrics.agreement.labelled import group_numbers
from metrics.calibration.visibility import Hidden, duplicates, hidden_cases
from metrics.stats.thresholds import Judged


@dataclass(frozen=True)
class Standard:
    rubric: Rubric
    gold: dict[int, Gold]  # of every split
    group: dict[int, int]
    hidden: Hidden
    in_tune: frozenset[int]  # every case of the split, with gold or not
    tune: list[int]  # with gold, and with a score that may be read
    held_out: list[int]  # with gold
    excluded: list[int]  # held out, and excluded though nobody reported them broken
    seen_copies: int  # held out with gold, but no evidence: see `Duplicates`

    def judged(self, case_ids: Sequence[int], scores: Mapping[int, float | None]) -> Judged:
        return Judged(
            np.array([scores.get(case_id) for case_id in case_ids], dtype=float),
            np.array([self.gold[case_id].acceptable for case_id in case_ids], dtype=bool),
            np.array([self.group[case_id] for case_id in case_ids], dtype=np.int64),
        )


def standard_for(rubric: Rubric) -> Standard:
    gold, hidden, cases = gold_for(rubric), hidden_cases(rubric), rubric.project.cases
    in_tune = frozenset(cases.filter(split=Split.TUNE).values_list("pk", flat=True))
    across = duplicates(rubric.project)
    evidence = hidden.sealed - across.of_held_out - across.of_open
    excluded = [case_id for case_id, broken in excluded_cases(rubric).items() if not broken]
    return Standard(
        rubric=rubric,
        gold=gold,
        group=group_numbers(rubric),
        hidden=hidden,
        in_tune=in_tune,
        tune=[case_id for case_id in gold if case_id in in_tune and case_id not in hidden],
        held_out=[case_id for case_id in gold if case_id in evidence],
        excluded=sorted(evidence.intersection(excluded)),
        seen_copies=len(across.of_open.intersection(gold)),
    )
