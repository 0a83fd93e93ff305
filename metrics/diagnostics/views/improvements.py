"""A judge's versions side by side, and the improvements that a model proposes."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from accounts.models import Member
from accounts.pages import lead_page
from goldsmith_core.web.pages import cleaned, posted, refusals_on
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.scores.run_plans import try_on_labelled
from metrics.diagnostics.improving import improvements, reports
from metrics.diagnostics.models import Improvement
from metrics.diagnostics.versions import versions_report
from metrics.judge.describing import name_judge
from metrics.judge.models import Judge, Policy
from metrics.judge.views.forms import CostLimitForm
from metrics.judge.views.frame import framed, judge_page, planned, to_a_try, to_round, to_run
from metrics.runs import workers
from metrics.runs.models import Run

LISTED = 10


class ImproveForm(forms.Form):
    writer = forms.ChoiceField(required=False, label="Model that rewrites")
    attempts = forms.IntegerField(
        required=False, widget=forms.NumberInput({"placeholder": improvements.USUAL_ATTEMPTS})
    )

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        names = Policy.objects.order_by("name").values_list("name", flat=True)
        choices = [("", "The judge's own"), *((name, name) for name in names)]
        self.fields["writer"].choices = choices  # type: ignore[attr-defined]

    def asked(self) -> dict[str, Any]:
        return {name: value for name, value in cleaned(self).items() if value is not None}


class DoubtsForm(forms.Form):
    reviewers = forms.IntegerField(initial=2, label="Fresh labels a case")


@judge_page
def improve(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    """The options are in the query string, so what starts is what was estimated."""
    options, budget = ImproveForm(request.GET), CostLimitForm(posted(request))
    if budget.is_valid():
        with refusals_on(budget):
            how = options.asked() | budget.cleaned_data
            return _to(improvements.start_improvement(judge, member.user, **how))
    earlier = member.project.improvements.filter(judge__slug=judge.slug).select_related(
        "judge__policy", "writer", "proposal", "accepted_as"
    )
    context: dict[str, object] = {
        "report": versions_report(judge),
        "options": options,
        "form": budget,
        "earlier": [reports.name_improvement(each) for each in earlier.order_by("-pk")[:LISTED]],
    }
    context |= planned(lambda: improvements.plan_improvement(judge, **options.asked()))
    return framed(request, member, judge, "improve", context)


@judge_page
@require_POST
def try_version(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    return to_run(try_on_labelled(judge, member.user))


@lead_page
def one_improvement(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    improvement = get_object_or_404(member.project.improvements, number=number)
    action = request.POST.get("action")
    form = DoubtsForm(request.POST if action == "review" else None)
    if action == "cancel":
        improvements.cancel(improvement, member.user)
        return _to(improvement)
    if action == "reject":
        improvements.reject(improvement, member.user)
        return _to(improvement)
    if action == "accept":
        accepted = improvements.accept(
            improvement, member.user, replace=request.POST.get("replace", "")
        )
        saved = f"Saved as version {accepted.version}, at threshold {threshold_of(accepted):g}."
        messages.success(request, saved)
        return to_a_try(request, member, accepted)
    if form.is_valid():
        with refusals_on(form):
            round, cases = improvements.review_doubts(improvement, member.user, **form.cleaned_data)
            return to_round(request, round, cases)
    if request.headers.get("HX-Request") and improvement.state != Run.State.RUNNING:
        return HttpResponseClientRefresh()
    report, judge = reports.describe_improvement(improvement, member), improvement.judge
    context = {
        "report": report,
        "spending": reports.spending(report),
        "later": name_judge(later) if (later := improvements.changed_since(improvement)) else None,
        "form": form,
        "no_worker": workers.notice(),
    }
    return framed(request, member, judge, "improvement", context)


def _to(improvement: Improvement) -> HttpResponse:
    return redirect("improvement", improvement.project.slug, improvement.number)
