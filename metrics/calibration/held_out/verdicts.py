"""Whether a calibration is verified, with the reason in words."""

from dataclasses import dataclass

from adjudication.gold import blocking_disputes, open_questions
from goldsmith_core.plurals import counted
from labeling.models.cases import Split, batch_in_words
from metrics.calibration.gold_set import GoldSet
from metrics.calibration.held_out.outlook import obstacle
from metrics.calibration.held_out.refutation import (
    Refutation,
    claim_of_check,
    claims_accepted,
    excluded_cases_could_refute,
    experiments_in_words,
    hidden_cases_could_refute,
    refutation_of,
)
from metrics.calibration.held_out.wording import choice_in_words, single_labels_in_words
from metrics.calibration.limits import in_words
from metrics.calibration.models import Calibration, Check, CheckedBatch, checks_under
from metrics.calibration.report_types import State
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.calibration.staleness import changes_of_version, changes_since, gold_that_is_not_random
from metrics.stats import phrases
from metrics.stats.confusion import errors_in_words
from metrics.stats.thresholds import Limits
from metrics.stats.verification import under_limits


@dataclass(frozen=True)
class CalibrationVerdict:
    state: State
    sentence: str  # it names the limits, whatever the state
    headline: str  # how `sentence` begins, before what it rests on
    changes: list[str]  # why it is stale
    refutation: Refutation | None
    # Why a check that met its limits proves nothing after all, as a clause. A release that was
    # made in between is verified no more.
    revoked: str
    raised_from: Limits | None  # the limits that the check had missed before they were raised


def verdict_on(calibration: Calibration, scored_gold: ScoredGoldSet) -> CalibrationVerdict:
    check, limits = calibration.held_out, calibration.limits
    changes = changes_since(calibration, scored_gold)
    met = check is not None and check.meets(limits)
    refutation = refutation_on(calibration, scored_gold)
    revoked, raised_from = "", None
    if check and met:
        revoked = gold_that_is_not_random(calibration, scored_gold.gold_set) or check.void
        raised_from = _limits_missed_at_first(check)
    elif check:
        revoked = _limits_fitted_afterwards(check, limits)
    if refutation:
        revoked = f"later gold refutes it: {refutation}"
    state, reason = _state(calibration, scored_gold, changes, refutation, revoked)
    opening = "Verified for" if state == "verified" else "Not verified for"
    sentences = [f"{opening} limits of {in_words(limits)}: {reason}"]
    if check and state in ("verified", "over-limits", "gold-unsettled"):
        sentences += filter(
            None,
            [
                _scope_in_words(check, scored_gold.gold_set),
                choice_in_words(calibration, check),
                single_labels_in_words(calibration, scored_gold.gold_set),
            ],
        )
    if raised_from and state in ("verified", "gold-unsettled"):
        sentences.append(
            "These limits were set after the held-out result was known. It missed the first ones, "
            f"of {in_words(raised_from)}."
        )
    if met and not refutation:
        claim = claim_of_check(calibration, scored_gold)
        sentences += filter(None, [experiments_in_words(claim, scored_gold)])
    return CalibrationVerdict(
        state, " ".join(sentences), sentences[0], changes, refutation, revoked, raised_from
    )


def refutation_on(calibration: Calibration, scored_gold: ScoredGoldSet) -> Refutation | None:
    """Of the limits that its check met, or else of what a lead accepted at its threshold."""
    check = calibration.held_out
    if check and check.meets(calibration.limits):
        return refutation_of(claim_of_check(calibration, scored_gold), scored_gold)
    claims = [c for c in claims_accepted(scored_gold) if c.threshold == calibration.threshold]
    return next(filter(None, (refutation_of(claim, scored_gold) for claim in claims)), None)


def bounds_in_words(check: Check, limits: Limits) -> str:
    stated = check.stated(limits)
    false_pass = phrases.at_most(stated.false_pass_bound, limits.max_false_pass)
    false_fail = phrases.at_most(stated.false_fail_bound, limits.max_false_fail)
    lost = check.totals["unscored"] + check.totals["excluded"]
    as_errors = f"; {lost:,} with no score or no verdict count as errors" * bool(lost)
    return (
        f"at threshold {check.threshold:g} the judge {errors_in_words(check.totals, past=True)}, "
        f"so it passes at most {false_pass} of 100 bad answers and fails at most {false_fail} of "
        f"100 good ones (held-out check {check.number}{as_errors})"
    )


def unsettled(gold_set: GoldSet) -> str:
    """The gold that is still to come, in words. Monitor batches do not count."""
    rubric = gold_set.rubric
    disputes = blocking_disputes(rubric).exclude(case__split=Split.MONITOR).count()
    questions = open_questions(rubric).exclude(review__case__split=Split.MONITOR).count()
    counts = ((disputes, "blocking dispute"), (questions, "product question"))
    named = " and ".join(counted(*count) for count in counts if count[0])
    clauses = [named and f"{named} {'is' if disputes + questions == 1 else 'are'} open"]
    if waiting := gold_set.waiting:
        cases = counted(waiting, "case of the sample waits", "cases of the sample wait")
        clauses.append(f"{cases} for labels")
    return " and ".join(filter(None, clauses))


def _state(
    calibration: Calibration,
    scored_gold: ScoredGoldSet,
    changes: list[str],
    refutation: Refutation | None,
    revoked: str,
) -> tuple[State, str]:
    check, limits = calibration.held_out, calibration.limits
    if refutation and refutation.of_acceptance:
        return "refuted", f"it was released provisionally, but {revoked}."
    if check and refutation:
        return "refuted", f"held-out check {check.number} met them, but {revoked}."
    if changes:
        remedy = "Check it again."
        if changes_of_version(calibration):
            remedy = "Add the judge again as a new version, and check that."
        return "stale", f"the calibration is stale, because {'; '.join(changes)}. {remedy}"
    if check is None:
        unchecked = f"threshold {calibration.threshold:g} has had no held-out check."
        return "unchecked", f"{unchecked} {obstacle(scored_gold)}".strip()
    if revoked:
        return "over-limits", f"{revoked}."
    reached, still_open = bounds_in_words(check, limits), unsettled(scored_gold.gold_set)
    if not check.meets(limits):
        return "over-limits", f"{reached}, and {still_open}." if still_open else f"{reached}."
    if still_open:
        return "gold-unsettled", f"{reached}, but {still_open}."
    claim = claim_of_check(calibration, scored_gold)
    if hidden_cases_could_refute(claim, scored_gold):
        hidden = "later gold that could refute it is hidden until a round on those cases ends"
        return "gold-unsettled", f"{reached}, but {hidden}."
    if excluded_cases_could_refute(claim, scored_gold):
        excluded = "cases that a lead excluded from a later sample could refute it. Rule on them"
        return "gold-unsettled", f"{reached}, but {excluded}."
    return "verified", f"{reached}."


def _scope_in_words(check: Check, gold_set: GoldSet) -> str:
    now = {batch["id"]: batch for batch in gold_set.covered_batches}
    last_now = {batch.id: max(batch.held_out, default=0) for batch in gold_set.batches}
    parts = []
    for batch in check.batches:
        stated = batch["on_a_leads_word"] or now.get(batch["id"], batch)["on_a_leads_word"]
        parts.append(_batch_in_words(batch, stated, last_now[batch["id"]] > batch["last_case"]))
    last = max(batch["last_case"] for batch in check.batches) if parts else 0
    statement = (
        " A lead stated that the rows held out from a file are a random sample which nobody had "
        "compared with a judge."
    ) * gold_set.sampling.has_uncompared(up_to=last)
    if len(parts) == 1:
        return f"That holds for answers like those of {parts[0]}.{statement}"
    mix = (
        f"{batch['cases']:,} from {part}" for batch, part in zip(check.batches, parts, strict=True)
    )
    return f"That holds for answers in the mix that was checked: {'; '.join(mix)}.{statement}"


def _batch_in_words(batch: CheckedBatch, on_a_leads_word: bool, has_grown: bool) -> str:
    return "".join(
        [
            batch_in_words(batch["name"]),
            " before more cases were added to it" * has_grown,
            ", whose imported labels a lead recorded as a random sample" * on_a_leads_word,
        ]
    )


def _limits_fitted_afterwards(check: Check, limits: Limits) -> str:
    """As a clause, if the check's stored bounds look as if they met limits that it does not."""
    stored = check.totals["false_pass_bound"], check.totals["false_fail_bound"]
    if check.chose_threshold or not under_limits(*stored, limits):
        return ""
    return (
        f"these limits were set after the result was known, in place of {in_words(check.limits)}. "
        f"That takes wider bounds, which hold together: {bounds_in_words(check, limits)}"
    )


def _limits_missed_at_first(check: Check) -> Limits | None:
    """The limits in force when anyone first saw a result on these held-out groups, if missed."""
    groups = set(check.groups)
    up_to_this = checks_under(check.judge.rubric).filter(pk__lte=check.pk)
    sharing = [pk for pk, own in up_to_this.values_list("pk", "groups") if groups.intersection(own)]
    first = Calibration.objects.filter(held_out__in=sharing).defer("inputs").order_by("pk").first()
    return None if first is None or check.meets(first.limits) else first.limits
