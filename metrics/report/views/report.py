"""The report on one judge."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Member
from accounts.pages import lead_page, page
from goldsmith.status.assessment import reading_of
from goldsmith.status.next_step import Advisor
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from goldsmith_core.web.pages import paged, posted, refusals_on
from labeling.rounds.samples import with_imported_labels
from metrics.calibration import calibrations
from metrics.calibration.held_out import seal, verifying
from metrics.calibration.held_out.outlook import still_to_run
from metrics.calibration.held_out.wording import passed_answers_in_words
from metrics.calibration.limits import save_limits
from metrics.calibration.scored_gold import scored_gold_of
from metrics.calibration.scores.run_plans import plan_run
from metrics.diagnostics.failure_kinds import missed_kinds
from metrics.judge.models import Judge
from metrics.judge.views.frame import framed, judge_page, to_round
from metrics.report.calibration_report import check_history
from metrics.report.errors import missed_in_later_gold
from metrics.report.fresh_review import send_to_fresh_review
from metrics.report.label_caveats import label_caveats
from metrics.report.result import JudgeResult
from metrics.report.reviewers.agreement import agreement_report
from metrics.report.slices import slice_report
from metrics.report.views import pictures
from metrics.report.views.case_cards import error_cards, readable
from metrics.report.views.forms import FreshReviewForm, LimitsForm, UnsealForm, asked_threshold
from metrics.report.views.summary import scope_of, summary_of
from metrics.stats.figures import plain

ERRORS_A_PAGE, SLICES_SHOWN = 10, 50


@judge_page
def one_judge(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    scored_gold, action = scored_gold_of(judge), request.POST.get("action")
    in_use = JudgeResult(scored_gold)
    asked = asked_threshold(posted(request) or request.GET)
    result = in_use if asked in (None, in_use.threshold) else JudgeResult(scored_gold, asked)
    limits = LimitsForm(
        request.POST if action == "limits" else None, initial=LimitsForm.initial_from(in_use.limits)
    )
    review = FreshReviewForm(request.POST if action == "review" else None)
    with refusals_on(limits):
        if limits.is_valid():
            save_limits(judge.rubric, limits.limits(), member.user)
            calibrations.keep_threshold(scored_gold, limits.limits(), member.user)
            return redirect(request.path)
    with refusals_on(review):
        if review.is_valid():
            at, terms = result.threshold, review.cleaned_data
            return to_round(request, *send_to_fresh_review(scored_gold, at, member.user, **terms))
    if request.method == "POST" and action not in ("limits", "review"):
        _act(request, member, result)
        is_release = action == "release"
        return (
            redirect("metric", member.project.slug, judge) if is_release else redirect(request.path)
        )
    case_ids, pager = paged(request, result.errors, ERRORS_A_PAGE)
    context = {
        **summary_of(result),
        "reading": reading_of(member.project),
        "is_tried": result is not in_use,
        "in_use": in_use.threshold,
        **pictures.picture(result),
        "caveats": label_caveats(scored_gold.gold_set),
        "better": result.better and {"threshold": result.better.threshold, "why": result.offer},
        "errors": error_cards(scored_gold, member, case_ids),
        "aimed_errors": result.aimed_errors,
        "pager": pager,
        "has_steps": judge.kind == Judge.Kind.GEVAL,
        "has_a_model": bool(judge.policy_id) and not judge.is_proposal,
        "may_release": in_use.state == "measured" and not judge.is_proposal,
        "limits_form": limits,
        "review_form": review,
        "rubric": str(judge.rubric),
        "next": Advisor(
            member.project,
            member,
            lambda j: scored_gold if j == scored_gold.judge else scored_gold_of(j),
        ).next_step(in_use),
        "verifying": _verifying(in_use),
        "imported": with_imported_labels(judge.rubric, scored_gold.gold_set.not_random),
        "checks": check_history(judge.rubric),
        "sealed": seal.sealed_count(member.project),
        **_check(in_use, member),
        **_more(request.GET.get("more", ""), result),
    }
    return framed(request, member, judge, "report", context)


def _act(request: HttpRequest, member: Member, result: JudgeResult) -> None:
    scored_gold, action = result.scored_gold, request.POST.get("action")
    if action == "best":
        calibrations.calibrate(scored_gold, result.limits, member.user)
    elif action == "save" and result.asked is not None:
        calibrations.calibrate(scored_gold, result.limits, member.user, threshold=result.asked)
    elif action in ("save", "release"):
        calibrations.keep_threshold(scored_gold, result.limits, member.user)
    elif action == "verify":
        offered = _verifying(JudgeResult(scored_gold))
        if offered and offered["only_measures"] and "sure" not in request.POST:
            raise Refused("This check cannot verify the judge. Tick the box to make it anyway.")
        if offered or not result.verdict:
            verifying.verify(scored_gold, request.POST.get("terms", ""), member.user)


def _check(result: JudgeResult, member: Member) -> dict[str, object]:
    calibration, verdict, scored_gold = result.calibration, result.verdict, result.scored_gold
    if not (calibration and calibration.held_out and verdict):
        return {"scope": scope_of(result)}
    holds = not (verdict.changes or verdict.revoked)
    return {
        "is_checked": True,
        "scope": scope_of(result),
        "passed_answers": passed_answers_in_words(calibration.held_out) * holds,
        "missed": readable(scored_gold, missed_in_later_gold(calibration, scored_gold, member)),
    }


def _verifying(result: JudgeResult) -> dict[str, Any] | None:
    """What the button that verifies would do. None if there is nothing for it to do."""
    scored_gold = result.scored_gold
    check = verifying.next_check(scored_gold, result.verdict)
    if check.outlook is None:
        return None
    if check.obstacle:
        return {"obstacle": check.obstacle, "only_measures": False}
    ahead, known, cost = check.outlook, check.known, "It needs no call to a model."
    if lacking := still_to_run(scored_gold):
        plan = plan_run(result.judge, verifying.held_out_scope(result.judge))
        cost = f"It first scores {counted(len(lacking), 'held-out answer')}. {plan['summary']}"
    return {
        "terms": verifying.terms_of(scored_gold),
        "forecast": f"Check {known.number} still applies, so none is used."
        if known
        else ahead.forecast,
        "only_measures": ahead.chance == 0 and not known,
        "cost": cost,
        "is_fixed": check.fixed is not None,
    }


def _more(part: str, result: JudgeResult) -> dict[str, object]:
    """A folded part is worked out only when it is opened."""
    scored_gold, threshold = result.scored_gold, result.threshold

    def groups() -> dict[str, object]:
        slices = slice_report(scored_gold, threshold)
        shown = slices | {"rows": slices["rows"][:SLICES_SHOWN]}
        return {"kinds": missed_kinds(scored_gold, threshold), "slices": shown}

    def figures() -> dict[str, object]:
        report = agreement_report(scored_gold.gold_set.rubric, scored_gold, threshold=threshold)
        assert report["judge"]
        bands = report["judge"]["band_confusion"]
        rows = list(zip(bands["bands"], bands["counts"], strict=True))
        return {"figures": report["judge"], "band_rows": rows, "notes": report["notes"]}

    parts: dict[str, Callable[[], dict[str, object]]] = {"groups": groups, "figures": figures}
    return plain(parts[part]()) | {"more": part} if part in parts else {}


@lead_page
def unseal(request: HttpRequest, member: Member) -> HttpResponse:
    form = UnsealForm(posted(request))
    if form.is_valid():
        moved = seal.unseal(member.project, member.user, confirmed=True)
        messages.success(request, f"Moved {counted(moved, 'case')} into tune.")
        return redirect("assessment", member.project.slug)
    sealed = seal.sealed_count(member.project)
    context = {"form": form, "warning": sealed and seal.unseal_warning(member.project)}
    return page(request, member, "report/unseal.html", context)
