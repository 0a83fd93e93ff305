"""Where a judge fails: its errors case by case, and its slices."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Member
from accounts.pages import lead_page, page, paged, posted, refusals_on
from accounts.plurals import counted
from metrics.calibration.comparison import shown_threshold
from metrics.calibration.errors import error_cases, false_passes
from metrics.calibration.forms import FreshReviewForm, asked_threshold
from metrics.calibration.fresh_review import send_to_fresh_review
from metrics.calibration.slices import slice_report
from metrics.calibration.tuning import Tuning, tuning_of
from metrics.calibration.views.parts import error_cards
from metrics.judge.judges import judge_or_404
from metrics.stats.figures import plain


@lead_page
def errors(request: HttpRequest, member: Member, judge: str) -> HttpResponse:
    tuning, threshold = _asked(request, member, judge)
    form = FreshReviewForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            round, cases = send_to_fresh_review(tuning, threshold, member.user, **form.cleaned_data)
            messages.success(request, f"Round {round.number} has {counted(cases, 'case')}.")
            return redirect("round", member.project.slug, round.number)
    case_ids, pager = paged(request, error_cases(tuning, threshold))
    passed = len(false_passes(tuning, threshold))
    context = {
        "judge": str(tuning.judge),
        "threshold": threshold,
        "false_passes": passed,
        "false_fails": pager["count"] - passed,
        "errors": error_cards(tuning, member, case_ids),
        "pager": pager,
        "form": form,
    }
    return page(request, member, "calibration/errors.html", context)


@lead_page
def slices(request: HttpRequest, member: Member, judge: str) -> HttpResponse:
    tuning, threshold = _asked(request, member, judge)
    report = plain(slice_report(tuning, threshold))
    rows, pager = paged(request, report["rows"])
    context = report | {"judge": str(tuning.judge), "rows": rows, "pager": pager}
    return page(request, member, "calibration/slices.html", context)


def _asked(request: HttpRequest, member: Member, judge: str) -> tuple[Tuning, float]:
    tuning = tuning_of(judge_or_404(member.project, judge))
    return tuning, shown_threshold(tuning, asked_threshold(request.GET))
