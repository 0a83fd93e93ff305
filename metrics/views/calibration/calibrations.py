"""The list of judges, one judge's calibration, its check and the seal."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts.models import Member
from accounts.pages import lead_page, page
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from goldsmith_core.web.pages import or_404, posted, refusals_on
from labeling.rounds.samples import with_imported_labels
from metrics.calibration import calibrations
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.held_out import seal
from metrics.calibration.limits import limits_for, save_limits
from metrics.calibration.overview import judge_rows
from metrics.calibration.reports import calibration_report, check_history
from metrics.calibration.scored_gold import scored_gold_of
from metrics.calibration.tune.comparison import at_threshold
from metrics.calibration.tune.errors import missed_in_later_gold
from metrics.judge.judges import find_judge
from metrics.judge.models import Judge
from metrics.stats.figures import plain
from metrics.views.calibration.forms import LimitsForm, UnsealForm, asked_threshold
from metrics.views.case_cards import readable, threshold_panel
from metrics.views.judges.frame import judge_page


@lead_page
def index(request: HttpRequest, member: Member) -> HttpResponse:
    context = {"judges": judge_rows(member.project), "sealed": seal.sealed_count(member.project)}
    return page(request, member, "calibration/index.html", context)


@judge_page
def calibration(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    scored_gold, current = scored_gold_of(judge), calibrations.current_calibration(judge)
    limits = current.limits if current else limits_for(judge.rubric)
    form = LimitsForm(posted(request), initial=LimitsForm.initial_from(limits))
    if form.is_valid():
        with refusals_on(form):
            by_hand = asked_threshold(request.POST)
            save_limits(judge.rubric, form.limits(), member.user)
            calibrations.calibrate(scored_gold, form.limits(), member.user, threshold=by_hand)
            return redirect(request.path)
    shown = threshold_of(scored_gold.judge, asked_threshold(request.GET))
    context: dict[str, object] = {
        "judge": str(judge),
        "form": form,
        "has_scores": scored_gold.has_scores,
        "has_held_out_gold": bool(scored_gold.gold_set.held_out),
        "panel": threshold_panel(plain(at_threshold(scored_gold, shown))),
    }
    if not request.headers.get("HX-Request"):  # the slider needs the panel alone
        context["report"] = current and plain(calibration_report(current, scored_gold))
        context["missed"] = readable(
            scored_gold, missed_in_later_gold(current, scored_gold, member)
        )
        context["rubric"] = str(judge.rubric)
        context["imported"] = with_imported_labels(judge.rubric, scored_gold.gold_set.not_random)
        versions = member.project.judges.filter(slug=judge.slug).order_by("version")
        context["versions"] = list(map(str, versions))
        context["checks"] = check_history(judge.rubric)
    return page(request, member, "calibration/judge.html", context)


@lead_page
@require_POST
def check(request: HttpRequest, member: Member, judge: str) -> HttpResponse:
    seen = asked_threshold(request.POST)
    if seen is None:
        raise Refused("Say which threshold to check.")
    scored_gold = scored_gold_of(or_404(find_judge, member.project, judge))
    calibrations.check_current(scored_gold, seen, member.user)
    return redirect("calibrate", member.project.slug, judge)


@lead_page
def unseal(request: HttpRequest, member: Member) -> HttpResponse:
    form = UnsealForm(posted(request))
    if form.is_valid():
        moved = seal.unseal(member.project, member.user, confirmed=True)
        messages.success(request, f"Moved {counted(moved, 'case')} into tune.")
        return redirect("calibration", member.project.slug)
    sealed = seal.sealed_count(member.project)
    context = {"form": form, "warning": sealed and seal.unseal_warning(member.project)}
    return page(request, member, "calibration/unseal.html", context)
