"""Provisional releases: a lead accepts what was measured of a judge that is not verified."""

from collections.abc import Iterator, Mapping
from datetime import UTC
from typing import Any

from django.db.models import Max

from accounts.models import User
from goldens.report_types import Accepted
from metrics.calibration.held_out.refutation import (
    Claim,
    claim_of_check,
    claims_accepted,
    excluded_cases_could_refute,
    hidden_cases_could_refute,
    refutation_of,
)
from metrics.calibration.held_out.verdicts import bounds_in_words
from metrics.calibration.models import Acceptance, Calibration, Check, checks_under
from metrics.calibration.staleness import gold_that_is_not_random
from metrics.report.result import JudgeResult
from metrics.runs.scores import calls_a_model
from metrics.stats.confusion import error_rates
from metrics.stats.phrases import at_most


def why_not_provisional(result: JudgeResult) -> str:
    """As a clause with its remedy. Empty if a lead may accept what was measured."""
    if not calls_a_model(result.judge):
        return "its scores were imported. Paste its prompt into a new judge, and run that"
    return _refuted(result) or _useless(result) or _contested(result, _claim_of(result))


def measured(result: JudgeResult) -> Acceptance:
    """What a lead would accept, not yet saved. `why_not_provisional` must have found nothing."""
    limits, check = result.limits, _check_at_its_threshold(result)
    bounds = _bounds(result)
    if check:
        words = f"On held-out cases, {bounds_in_words(check, limits)}."
    else:
        unscored = f" It gave no score to {result.counts.unscored:,} more."
        words = (
            f"At threshold {result.threshold:g} the judge {result.counts.in_words()}."
            f"{unscored * bool(result.counts.unscored)} These counts are from the cases that it "
            "was written on, so it may do worse on new ones. Later random labels refute it if "
            f"they show that it passes over {at_most(bounds[0])} of 100 bad answers, or fails "
            f"over {at_most(bounds[1])} of 100 good ones."
        )
        earlier = checks_under(result.judge.rubric).filter(judge__hash=result.judge.hash, void="")
        if other := earlier.last():
            words += f" In an earlier check, {bounds_in_words(other, other.limits)}."
    return Acceptance(
        measured=words,
        held_out=bool(check),
        max_false_pass=bounds[0],
        max_false_fail=bounds[1],
        last_case=_last_case(result),
    )


def offer_of(result: JudgeResult) -> dict[str, Any]:
    """What a page says of a judge before it is released."""
    if result.state == "verified":
        return {
            "said": result.headline,
            "can_gate": calls_a_model(result.judge),
            "to_accept": False,
        }
    if why := why_not_provisional(result):
        return {"said": f"It cannot gate CI: {why}.", "can_gate": False, "to_accept": False}
    return {"said": measured(result).measured, "can_gate": True, "to_accept": True}


def acceptance_for(
    result: JudgeResult, actor: User | None, name: str, *, accept: bool
) -> Acceptance | None:
    """The one on record for the judge's calibration, or else a new one if the lead accepts."""
    assert result.calibration
    if result.state == "verified" or why_not_provisional(result):
        return None
    known = Acceptance.objects.filter(calibration=result.calibration).first()
    if known or not accept:
        return known
    new = measured(result)
    new.calibration, new.actor, new.name = result.calibration, actor, name
    return new


def in_contract(acceptance: Acceptance) -> Accepted:
    return {
        "by": acceptance.actor.email if acceptance.actor else acceptance.name or "the operator",
        "on": acceptance.created_at.astimezone(UTC).date().isoformat(),
        "cases": "held-out" if acceptance.held_out else "tune",
        "measured": acceptance.measured,
        "false_pass_bound": acceptance.max_false_pass,
        "false_fail_bound": acceptance.max_false_fail,
    }


def accepted_in_words(accepted: Mapping[str, Any]) -> str:
    return "Accepted by {by} on {on}. {measured}".format_map(accepted)


def _check_at_its_threshold(result: JudgeResult) -> Check | None:
    """A check whose bounds hold today, for the threshold in use."""
    calibration = result.calibration
    if not (calibration and (check := calibration.held_out)) or check.void:
        return None
    if gold_that_is_not_random(calibration, result.scored_gold.gold_set):
        return None
    both = check.threshold, result.threshold
    is_binary = result.scored_gold.has_scores and result.gives_verdicts and min(both) > 0
    return check if both[0] == both[1] or is_binary else None


def _bounds(result: JudgeResult) -> tuple[float, float]:
    if check := _check_at_its_threshold(result):
        stated = check.stated(result.limits)
        return stated.false_pass_bound, stated.false_fail_bound
    # An answer that the judge could not score counts as an error, as it does in later gold.
    scored_gold = result.scored_gold
    asked = scored_gold.scored | scored_gold.failed
    cases = [case_id for case_id in scored_gold.unaimed_cases if case_id in asked]
    rates = error_rates(scored_gold.gold_set.judged(cases, scored_gold.scores), result.threshold)
    return float(rates[0].high), float(rates[1].high)


def _last_case(result: JudgeResult) -> int:
    return int(result.judge.project.cases.aggregate(last=Max("pk"))["last"] or 0)


def _useless(result: JudgeResult) -> str:
    check = _check_at_its_threshold(result)
    counts = check.totals if check else vars(result.counts)
    bad, good = (
        counts["false_pass"] + counts["true_fail"],
        counts["false_fail"] + counts["true_pass"],
    )
    if result.unusable:
        return f"{result.unusable}. Change the judge"
    if not bad + good:
        return "it has scored no labelled answer that is not held out. Run it first"
    if not (bad and good):
        kind, verb = ("good", "fails") if bad else ("bad", "passes")
        return (
            f"it has scored no {kind} answer, so nothing shows how often it {verb} one. Label "
            "some, and run it on them"
        )
    if counts["false_pass"] * good + counts["false_fail"] * bad < bad * good:
        return ""
    does = "does no better than a coin"
    if not counts["true_fail"] + counts["false_fail"]:
        does = "passes every answer"
    elif not counts["true_pass"] + counts["false_pass"]:
        does = "fails every answer"
    return f"at threshold {result.threshold:g} it {does}. Change the threshold, or the judge"


def _refuted(result: JudgeResult) -> str:
    """At any threshold, or else moving the threshold would undo a refutation."""
    return next(filter(None, (_contested(result, claim) for claim in _claims_made(result))), "")


def _contested(result: JudgeResult, claim: Claim) -> str:
    scored_gold = result.scored_gold
    if refutation := refutation_of(claim, scored_gold):
        return f"later gold refutes it: {refutation}. Change the judge"
    if hidden_cases_could_refute(claim, scored_gold):
        return "later gold that could refute it is hidden by a round. Let that round end"
    if excluded_cases_could_refute(claim, scored_gold):
        return "cases that a lead excluded from a later sample could refute it. Rule on them"
    return ""


def _claims_made(result: JudgeResult) -> Iterator[Claim]:
    checks = checks_under(result.judge.rubric).filter(judge__hash=result.judge.hash)
    checked = Calibration.objects.filter(held_out__in=checks).select_related("held_out")
    met = [c for c in checked.defer("inputs") if c.held_out and c.held_out.meets(c.limits)]
    yield from {claim_of_check(each, result.scored_gold): None for each in met}
    yield from claims_accepted(result.scored_gold)


def _claim_of(result: JudgeResult) -> Claim:
    """What accepting would claim. The monitor batches so far may refute it already."""
    new, labelled = measured(result), frozenset(result.scored_gold.gold_set.gold)
    return Claim(result.threshold, new.limits, new.last_case, labelled)
