"""A judge's threshold: set by hand, suggested by `tune`, or chosen by a held-out check."""

from dataclasses import asdict
from typing import Any

from django.db import transaction

from accounts import audit
from accounts.models import User
from goldsmith_core.errors import Refused
from metrics.calibration.held_out import checks
from metrics.calibration.held_out.outlook import obstacle
from metrics.calibration.limits import check_share, in_words
from metrics.calibration.models import Calibration, Check
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.calibration.staleness import check_survives_unsealing, inputs_of
from metrics.judge.models import Judge
from metrics.stats.confusion import confusion
from metrics.stats.figures import plain
from metrics.stats.thresholds import DECIMALS, Limits
from metrics.stats.verification import repeated_splits


def current_calibration(judge: Judge) -> Calibration | None:
    return Calibration.objects.filter(judge=judge).order_by("pk").last()


def require_calibration(judge: Judge) -> Calibration:
    if calibration := current_calibration(judge):
        return calibration
    raise Refused(f"{judge} has not been calibrated yet.")


def threshold_of(judge: Judge, asked: float | None = None) -> float:
    """The threshold in use: the one that was saved or that a check chose, or else the rubric's
    pass line. `asked` is one that a reader wants to try in its place."""
    if asked is not None:
        check_share("The threshold", asked)
        return asked
    calibration = current_calibration(judge)
    return calibration.threshold if calibration else judge.rubric.spec.acceptable_from / 10


def calibrate(
    scored_gold: ScoredGoldSet,
    limits: Limits,
    actor: User | None,
    *,
    threshold: float | None = None,
    check: bool = False,
    keep: float | None = None,
) -> Calibration:
    """Record a calibration, or return the current one if nothing differs.

    With no `threshold`, a check chooses one. Until one has met the limits, `tune` does, unless
    there is one to `keep`.
    `check` is ignored if something prevents a check (see `obstacle`). The report says what.
    """
    current = current_calibration(scored_gold.judge)
    fixed = None if threshold is None else _checked_threshold(scored_gold, threshold)
    held_out, unsealed = _standing_check(current, scored_gold, fixed, limits)
    if check and not held_out and not obstacle(scored_gold):
        at = _working_threshold(scored_gold, limits, keep) if fixed is None else fixed
        held_out = checks.spend_check(scored_gold, at, limits, actor, fixed=fixed is not None)
    if fixed is not None:
        chosen, by_hand = fixed, True
    elif held_out and held_out.meets(limits):
        chosen, by_hand = held_out.threshold, _was_set_by_hand(held_out, current)
    else:
        chosen, by_hand = _working_threshold(scored_gold, limits, keep), False
        held_out = held_out or checks.known_check(scored_gold, chosen, limits)
    values = asdict(limits) | {
        "threshold": chosen,
        "by_hand": by_hand,
        "held_out": held_out,
        "inputs": inputs_of(scored_gold, unsealed),
    }
    if current and all(getattr(current, name) == value for name, value in values.items()):
        return current
    values["tune"] = plain(confusion(scored_gold.unaimed, chosen))
    if not (by_hand or held_out or scored_gold.gold_set.held_out):
        rates = repeated_splits(scored_gold.unaimed, limits)
        values["repeated_splits"] = plain(
            {"false_pass_rate": rates[0], "false_fail_rate": rates[1]}
        )
    return _record(scored_gold.judge, values, actor)


def fixed_threshold(judge: Judge) -> float | None:
    """The threshold that a lead set by hand. A check tests that one, and chooses no other."""
    calibration = current_calibration(judge)
    return calibration.threshold if calibration and calibration.by_hand else None


def keep_threshold(scored_gold: ScoredGoldSet, limits: Limits, actor: User | None) -> Calibration:
    """Record today's limits and gold with the threshold in use."""
    judge = scored_gold.judge
    return calibrate(
        scored_gold, limits, actor, threshold=fixed_threshold(judge), keep=threshold_of(judge)
    )


def _standing_check(
    current: Calibration | None, scored_gold: ScoredGoldSet, fixed: float | None, limits: Limits
) -> tuple[Check | None, Calibration | None]:
    """An earlier check that still applies.

    If its cases have been unsealed since, also the calibration that lists them.
    """
    known = checks.known_check(scored_gold, fixed, limits)
    own = current and current.held_out
    if not (current and own and checks.answers(own, fixed, limits)):
        return known, None
    if own.meets(limits) and own in checks.checks_on_these_cases(scored_gold):
        return own, None
    if not known and own.meets(current.limits):
        return (own, current) if check_survives_unsealing(current, scored_gold) else (None, None)
    return known, None


def _was_set_by_hand(check: Check, current: Calibration | None) -> bool:
    if current and current.held_out == check and current.threshold == check.threshold:
        return current.by_hand
    return not check.chose_threshold and check.calibrations.filter(by_hand=True).exists()


def _checked_threshold(scored_gold: ScoredGoldSet, given: float) -> float:
    check_share("The threshold", given)
    if scored_gold.has_vetoes and not round(given, DECIMALS):
        raise Refused("The threshold 0 would pass a case that a veto fails. Take a higher one.")
    return round(given, DECIMALS) + 0.0


def _working_threshold(scored_gold: ScoredGoldSet, limits: Limits, keep: float | None) -> float:
    if keep is not None:
        return keep
    if not (scored_gold.has_scores or scored_gold.gold_set.held_out):
        raise Refused(nothing_to_tune(scored_gold))
    return scored_gold.best_threshold(limits)


def nothing_to_tune(scored_gold: ScoredGoldSet) -> str:
    if not scored_gold.gold_set.tune:
        return (
            f"No tune case has gold under {scored_gold.gold_set.rubric} yet. Open a round, or "
            "import labels. If they are one person's, take them as gold with `settle --single`."
        )
    return (
        f"{scored_gold.judge} has scored no tune case that has gold. Run it, or import its scores."
    )


@transaction.atomic
def _record(judge: Judge, values: dict[str, Any], actor: User | None) -> Calibration:
    calibration = Calibration.objects.create(judge=judge, actor=actor, **values)
    detail = f"{judge} at threshold {calibration.threshold:g}, for {in_words(calibration.limits)}"
    audit.record(judge.rubric.project, actor, "calibrated a judge", detail)
    return calibration
