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
from metrics.judge.engine.hashing import digest
from metrics.runs.scores import scores_of
from metrics.stats.confusion import confusion, error_rates
from metrics.stats.figures import Figure, plain
from metrics.stats.proof.choosing import Choice, choose_on_held_out
from metrics.stats.proof.passed_answers import bad_among_passed
from metrics.stats.rates import grouped_rate
from metrics.stats.thresholds import Judged, Limits
from metrics.stats.verification import bounds, level


def next_check_number(gold_set: GoldSet) -> int:
    groups = set(_groups(gold_set))
    spent = checks_under(gold_set.rubric).filter(repeats=None).values_list("groups", flat=True)
    return 1 + sum(not groups.isdisjoint(earlier) for earlier in spent)


def checks_on_these_cases(scored_gold: ScoredGoldSet) -> list[Check]:
    """This judge's checks on today's held-out gold, the last first. It reads no sealed score."""
    own = Check.objects.filter(judge=scored_gold.judge, cases_digest=_cases_digest(scored_gold))
    return list(own.order_by("-pk"))


def answers(check: Check, threshold: float | None, limits: Limits) -> bool:
    """Whether a new check at this threshold (or choosing its own) would only repeat this check."""
    if threshold is not None and threshold != check.threshold:
        return False
    if check.chose_for(limits) or check.meets(limits):
        return True
    return threshold is not None and not check.chose_threshold


def known_check(
    scored_gold: ScoredGoldSet, threshold: float | None, limits: Limits
) -> Check | None:
    """An earlier check that `answers` this question. One that meets the limits comes first."""
    known = [c for c in checks_on_these_cases(scored_gold) if answers(c, threshold, limits)]
    return min(known, key=lambda check: not check.meets(limits), default=None)


def spend_check(
    scored_gold: ScoredGoldSet, threshold: float, limits: Limits, actor: User | None, *, fixed: bool
) -> Check:
    """Unless the threshold is `fixed`, the check chooses one, and the limits are part of it."""
    judge, gold_set = scored_gold.judge, scored_gold.gold_set
    scores = {c: score for c, score in scores_of(judge).scored.items() if c in scored_gold.scored}
    question = {
        "chose_threshold": not fixed,
        "cases_digest": _cases_digest(scored_gold),
        "scores_digest": digest([scores.get(case_id) for case_id in gold_set.held_out]),
    }
    judged = gold_set.judged(gold_set.held_out, scores)
    with transaction.atomic():
        lock_project(gold_set.rubric.project)
        if known := known_check(scored_gold, threshold if fixed else None, limits):
            return known
        alike = checks_under(gold_set.rubric).filter(repeats=None, **question)
        same = next(
            (c for c in alike if (c.threshold == threshold if fixed else c.chose_for(limits))), None
        )
        limits = same.limits if same else limits
        number, choice = same.number if same else next_check_number(gold_set), None
        if not fixed:
            otherwise = same.threshold if same else threshold
            choice = choose_on_held_out(with_excluded(gold_set, judged), limits, number, otherwise)
            threshold = choice.threshold
        detail = f"check {number} of {judge} at threshold {threshold:g}"
        audit.record(gold_set.rubric.project, actor, "checked on held-out cases", detail)
        return Check.objects.create(
            judge=judge,
            threshold=threshold,
            max_false_pass=limits.max_false_pass,
            max_false_fail=limits.max_false_fail,
            number=number,
            repeats=same,
            groups=_groups(gold_set),
            totals=_totals(gold_set, judged, threshold, number, choice),
            batches=gold_set.covered_batches,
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


def _totals(
    gold_set: GoldSet, judged: Judged, threshold: float, number: int, choice: Choice | None
) -> CheckTotals:
    strict = with_excluded(gold_set, judged)
    false_pass, false_fail = error_rates(strict, threshold, level(number))
    stated = choice or Choice(threshold, *bounds(strict, threshold, number))
    if choice:
        false_pass = _as_stated(false_pass, choice.false_pass_bound, choice.false_pass_proven)
        false_fail = _as_stated(false_fail, choice.false_fail_bound, choice.false_fail_proven)
    counts = confusion(judged, threshold)
    proven = {"false_pass": stated.false_pass_proven, "false_fail": stated.false_fail_proven}
    return plain(replace(counts, false_pass_rate=false_pass, false_fail_rate=false_fail)) | {
        "excluded": len(gold_set.excluded),
        "false_pass_bound": stated.false_pass_bound,
        "false_fail_bound": stated.false_fail_bound,
        "bound_is_the_limit": [name for name in proven if proven[name]],
        "bad_share": plain(grouped_rate(~judged.acceptable, judged.groups, tail=level(number))),
        "bad_among_passed_bound": bad_among_passed(
            _at_worst(gold_set, judged), threshold, number, choice
        ),
    }


def _as_stated(rate: Figure, bound: float, is_the_limit: bool) -> Figure:
    """A rate that helped to choose the threshold has no interval of its own there."""
    if rate.value is None:
        return rate
    return replace(rate, low=0.0 if is_the_limit else rate.low, high=bound)


def _at_worst(gold_set: GoldSet, judged: Judged) -> Judged:
    """Count each sampled case that has no gold as a bad answer with no score."""
    groups = [gold_set.group[case_id] for case_id in gold_set.excluded + gold_set.undecided]
    return Judged(
        np.r_[judged.scores, np.full(len(groups), np.nan)],
        np.r_[judged.acceptable, np.zeros(len(groups), dtype=bool)],
        np.r_[judged.groups, np.array(groups, dtype=np.int64)],
    )


def void_check(scored_gold: ScoredGoldSet) -> Check | None:
    """A void check of these scores on these groups. A new one would prove no more."""
    same = checks_under(scored_gold.gold_set.rubric).filter(judge__hash=scored_gold.judge.hash)
    groups = set(_groups(scored_gold.gold_set))
    return next((check for check in same.exclude(void="") if groups & {*check.groups}), None)


def _groups(gold_set: GoldSet) -> list[int]:
    return sorted({gold_set.group[case_id] for case_id in gold_set.held_out + gold_set.excluded})


def _cases_digest(scored_gold: ScoredGoldSet) -> str:
    gold_set = scored_gold.gold_set
    cases = [(c, gold_set.gold[c].acceptable, c in scored_gold.scored) for c in gold_set.held_out]
    return digest([cases, gold_set.excluded])
