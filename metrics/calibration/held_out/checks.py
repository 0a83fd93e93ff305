"""The held-out check: the only code that uses a sealed score, and it gives only totals."""

from dataclasses import replace

import numpy as np
from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from metrics.calibration.gold_set import GoldSet
from metrics.calibration.models import Check, checks_under
from metrics.calibration.report_types import CheckTotals
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.judge.engine.definition import digest
from metrics.runs.scores import scores_of
from metrics.stats.confusion import confusion, error_rates
from metrics.stats.figures import plain
from metrics.stats.thresholds import Judged
from metrics.stats.verification import bounds, level


def next_check_number(gold_set: GoldSet) -> int:
    groups = set(_groups(gold_set))
    spent = checks_under(gold_set.rubric).filter(repeats=None).values_list("groups", flat=True)
    return 1 + sum(not groups.isdisjoint(earlier) for earlier in spent)


def known_check(scored_gold: ScoredGoldSet, threshold: float) -> Check | None:
    """An earlier check of this judge, threshold and cases. Finding it reads no sealed score."""
    asked = Check.objects.filter(judge=scored_gold.judge, threshold=threshold)
    return asked.filter(cases_digest=_cases_digest(scored_gold)).first()


def spend_check(scored_gold: ScoredGoldSet, threshold: float, actor: User | None) -> Check:
    judge, gold_set = scored_gold.judge, scored_gold.gold_set
    scores = {c: score for c, score in scores_of(judge).scored.items() if c in scored_gold.scored}
    question = {
        "threshold": threshold,
        "cases_digest": _cases_digest(scored_gold),
        "scores_digest": digest([scores.get(case_id) for case_id in gold_set.held_out]),
    }
    with transaction.atomic():
        lock_project(gold_set.rubric.project)
        if known := known_check(scored_gold, threshold):
            return known
        same = checks_under(gold_set.rubric).filter(repeats=None, **question).first()
        number = same.number if same else next_check_number(gold_set)
        detail = f"check {number} of {judge} at threshold {threshold:g}"
        audit.record(gold_set.rubric.project, actor, "checked on held-out cases", detail)
        return Check.objects.create(
            judge=judge,
            number=number,
            repeats=same,
            groups=_groups(gold_set),
            totals=_totals(gold_set, gold_set.judged(gold_set.held_out, scores), threshold, number),
            batches=gold_set.covered_batches,
            replaced_errors=_replaced_errors(scored_gold),
            actor=actor,
            **question,
        )


def with_excluded(gold_set: GoldSet, judged: Judged) -> Judged:
    """An excluded case could have had either verdict, so it is an error against both."""
    groups = np.array([gold_set.group[case_id] for case_id in gold_set.excluded], dtype=np.int64)
    return Judged(
        np.r_[judged.scores, np.full(2 * len(groups), np.nan)],
        np.r_[judged.acceptable, np.repeat([False, True], len(groups))],
        np.r_[judged.groups, groups, groups],
    )


def _totals(gold_set: GoldSet, judged: Judged, threshold: float, number: int) -> CheckTotals:
    strict = with_excluded(gold_set, judged)
    false_pass_rate, false_fail_rate = error_rates(strict, threshold, level(number))
    false_pass_bound, false_fail_bound = bounds(strict, threshold, number)
    counts = confusion(judged, threshold)
    return plain(
        replace(counts, false_pass_rate=false_pass_rate, false_fail_rate=false_fail_rate)
    ) | {
        "excluded": len(gold_set.excluded),
        "false_pass_bound": false_pass_bound,
        "false_fail_bound": false_fail_bound,
    }


def _replaced_errors(scored_gold: ScoredGoldSet) -> int:
    """See `Check.replaced_errors`. A new check of the same scores and groups inherits them."""
    same_scores = checks_under(scored_gold.gold_set.rubric).filter(
        judge__hash=scored_gold.judge.hash
    )
    groups = set(_groups(scored_gold.gold_set))
    earlier = same_scores.filter(replaced_errors__gt=0).values_list("replaced_errors", "groups")
    return max((count for count, own in earlier if groups.intersection(own)), default=0)


def _groups(gold_set: GoldSet) -> list[int]:
    return sorted({gold_set.group[case_id] for case_id in gold_set.held_out + gold_set.excluded})


def _cases_digest(scored_gold: ScoredGoldSet) -> str:
    gold_set = scored_gold.gold_set
    cases = [(c, gold_set.gold[c].acceptable, c in scored_gold.scored) for c in gold_set.held_out]
    return digest([cases, gold_set.excluded])
