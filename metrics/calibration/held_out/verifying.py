"""Verifying in one step: score the held-out cases that lack a score, and then check."""

from dataclasses import asdict, dataclass

from django.db import transaction

from accounts.models import User
from accounts.projects import lock_project
from goldsmith_core.errors import Conflict, Refused
from labeling.models.cases import Split
from metrics.calibration.calibrations import calibrate, fixed_threshold, threshold_of
from metrics.calibration.held_out.checks import known_check, next_check_number
from metrics.calibration.held_out.outlook import Outlook, obstacle, outlook, still_to_run
from metrics.calibration.held_out.verdicts import CalibrationVerdict
from metrics.calibration.limits import limits_of
from metrics.calibration.models import Check, Verification
from metrics.calibration.scored_gold import ScoredGoldSet, scored_gold_of
from metrics.calibration.scores.run_plans import scope_for
from metrics.judge.engine.hashing import digest
from metrics.judge.models import Judge
from metrics.runs.models import Run
from metrics.runs.runs import Scope, start_run


@dataclass(frozen=True)
class NextCheck:
    """Whether a check is due, and whether it can be made."""

    fixed: float | None  # the threshold that it tests, unless it chooses one
    known: Check | None  # an earlier check that answers the same question, so that none is used
    is_new: bool  # the judge's verdict does not rest on such a check yet
    outlook: Outlook | None  # None if no check is due, or no held-out case has gold
    obstacle: str  # why one that is due cannot be made, even after a run


def next_check(scored_gold: ScoredGoldSet, verdict: CalibrationVerdict | None) -> NextCheck:
    limits, fixed = limits_of(scored_gold.judge), fixed_threshold(scored_gold.judge)
    known = known_check(scored_gold, fixed, limits)
    is_new = not (verdict and known)
    is_decided = verdict and verdict.state in ("verified", "refuted")
    is_due = not is_decided and (is_new or (verdict and verdict.changes))
    if not (is_due and scored_gold.gold_set.held_out):
        return NextCheck(fixed, known, is_new, None, "")
    ahead = outlook(scored_gold, limits, fixed)
    return NextCheck(fixed, known, is_new, ahead, obstacle(scored_gold, after_a_run=True))


def held_out_scope(judge: Judge) -> Scope:
    return scope_for(judge, split=Split.HELD_OUT, labelled=True)


def terms_of(scored_gold: ScoredGoldSet) -> str:
    """Stands for what a lead agrees to: the version, the limits, the threshold and the check."""
    judge, number = scored_gold.judge, next_check_number(scored_gold.gold_set)
    return digest([str(judge), limits_of(judge).rates, fixed_threshold(judge), number])


def verify(scored_gold: ScoredGoldSet, agreed: str, actor: User | None) -> None:
    """Check at once, or else start a run and leave the check to `finish_verifications`."""
    judge = scored_gold.judge
    if agreed != terms_of(scored_gold):
        raise Conflict("Something changed while you read the page. Nothing was spent: look again.")
    if why := obstacle(scored_gold, after_a_run=True):
        raise Refused(why)
    limits, fixed, in_use = limits_of(judge), fixed_threshold(judge), threshold_of(judge)
    if not still_to_run(scored_gold):
        calibrate(scored_gold, limits, actor, threshold=fixed, check=True, keep=in_use)
        return
    with transaction.atomic():
        run = start_run(judge, actor, scope=held_out_scope(judge))
        frozen = {"threshold": in_use, "fixed": fixed is not None, "actor": actor, **asdict(limits)}
        Verification.objects.get_or_create(frozen, run=run)


def finish_verifications() -> None:
    """Make the checks whose runs are done. A run that stopped, or was cancelled, spends none."""
    ended = Verification.objects.exclude(run__state=Run.State.RUNNING)
    for waiting in ended.select_related("run__judge__project"):
        scored_gold, at = scored_gold_of(waiting.run.judge), waiting.threshold
        with transaction.atomic():
            lock_project(waiting.run.judge.project)
            is_ours, _ = ended.filter(pk=waiting.pk).delete()
            if is_ours and waiting.run.state == Run.State.DONE and not obstacle(scored_gold):
                fixed = at if waiting.fixed else None
                calibrate(
                    scored_gold, waiting.limits, waiting.actor, threshold=fixed, check=True, keep=at
                )
