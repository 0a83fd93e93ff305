"""The held-out check: the only code that uses a sealed score, and it gives only totals."""

from dataclasses import replace
from typing import Any

import numpy as np
from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from metrics.calibration.models import Check, checks_under
from metrics.calibration.standard import Standard
from metrics.calibration.tuning import Tuning
from metrics.judge.engine.definition import digest
from metrics.judge.scores import scores_of
from metrics.stats.confusion import confusion, error_rates
from metrics.stats.figures import plain
from metrics.stats.thresholds import Judged
from metrics.stats.verification import bounds, level


def next_number(standard: Standard) -> int:
    groups = set(_groups(standard))
    spent = checks_under(standard.rubric).filter(repeats=None).values_list("groups", flat=True)
    return 1 + sum(not groups.isdisjoint(earlier) for earlier in spent)


def known_check(tuning: Tuning, threshold: float) -> Check | None:
    """The check that has answered this question already. Finding it reads no sealed score."""
    asked = Check.objects.filter(judge=tuning.judge, threshold=threshold)
    return asked.filter(cases_digest=_cases_digest(tuning)).first()


def spend_check(tuning: Tuning, threshold: float, actor: User | None) -> Check:
    judge, standard = tuning.judge, tuning.standard
    scores = {c: score for c, score in scores_of(judge).scored.items() if c in tuning.scored}
    question = {
        "threshold": threshold,
        "cases_digest": _cases_digest(tuning),
        "scores_digest": digest([scores.get(case_id) for case_id in standard.held_out]),
    }
    with transaction.atomic():
        lock_project(standard.rubric.project)
        if known := known_check(tuning, threshold):
            return known
        same = checks_under(standard.rubric).filter(repeats=None, **question).first()
        number = same.number if same else next_number(standard)
        detail = f"check {number} of {judge} at threshold {threshold:g}"
        audit.record(standard.rubric.project, actor, "checked on held-out cases", detail)
        return Check.objects.create(
            judge=judge,
            number=number,
            repeats=same,
            groups=_groups(standard),
            totals=_totals(standard, standard.judged(standard.held_out, scores), threshold, number),
            batches=standard.speaks_for,
            replaced_errors=_replaced_errors(tuning),
            actor=actor,
            **question,
        )


def with_excluded(standard: Standard, judged: Judged) -> Judged:
    """An excluded case could have had either verdict, so it is an error against both."""
    groups = np.array([standard.group[case_id] for case_id in standard.excluded], dtype=np.int64)
    return Judged(
        np.r_[judged.scores, np.full(2 * len(groups), np.nan)],
        np.r_[judged.acceptable, np.repeat([False, True], len(groups))],
        np.r_[judged.groups, groups, groups],
    )


def _totals(standard: Standard, judged: Judged, threshold: float, number: int) -> dict[str, Any]:
    strict = with_excluded(standard, judged)
    false_pass_rate, false_fail_rate = error_rates(strict, threshold, level(number))
    false_pass_bound, false_fail_bound = bounds(strict, threshold, number)
    counts = confusion(judged, threshold)
    return plain(
        replace(counts, false_pass_rate=false_pass_rate, false_fail_rate=false_fail_rate)
    ) | {
        "excluded": len(standard.excluded),
        "false_pass_bound": false_pass_bound,
        "false_fail_bound": false_fail_bound,
    }


def _replaced_errors(tuning: Tuning) -> int:
    """They are still among the scores, so a new check on the same groups inherits them."""
    same_scores = checks_under(tuning.standard.rubric).filter(judge__hash=tuning.judge.hash)
    groups = set(_groups(tuning.standard))
    earlier = same_scores.filter(replaced_errors__gt=0).values_list("replaced_errors", "groups")
    return max((count for count, own in earlier if groups.intersection(own)), default=0)


def _groups(standard: Standard) -> list[int]:
    return sorted({standard.group[case_id] for case_id in standard.held_out + standard.excluded})


def _cases_digest(tuning: Tuning) -> str:
    standard = tuning.standard
    cases = [(c, standard.gold[c].acceptable, c in tuning.scored) for c in standard.held_out]
    return digest([cases, standard.excluded])
