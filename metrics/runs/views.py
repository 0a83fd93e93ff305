"""Planning a run, and watching one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django_htmx.http import HttpResponseClientRefresh

from accounts.models import Member
from accounts.pages import lead_page, page
from goldsmith_core.web.pages import cleaned, posted, refusals_on
from labeling import tallies
from labeling.models.cases import Split
from metrics.calibration.scores.run_plans import plan_run
from metrics.calibration.scores.unclear_replies import unclear_replies
from metrics.diagnostics.spending import full_report
from metrics.judge.definitions import outdated
from metrics.judge.models import Judge
from metrics.judge.views.forms import CostLimitForm, ScopeForm
from metrics.judge.views.frame import framed, judge_page, planned, to_run
from metrics.runs import runs, workers
from metrics.runs.models import Run
from metrics.runs.renewal import can_be_renewed


@judge_page
def new_run(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    """The scope is in the query string, so the run that starts is the one that was estimated."""
    scope, budget = ScopeForm(request.GET, member.project), CostLimitForm(posted(request))
    context = {"scope": scope, "form": budget, "no_worker": workers.notice()}
    if budget.is_valid():
        with refusals_on(budget):
            dollars = budget.cleaned_data["budget"]
            return to_run(
                runs.start_run(judge, member.user, scope=scope.scope(judge), budget=dollars)
            )
    context |= planned(lambda: plan_run(judge, scope.scope(judge)))
    return framed(request, member, judge, "plan", context)


@lead_page
def one_run(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    run = get_object_or_404(member.project.runs, number=number)
    if request.method == "POST":
        action = request.POST.get("action", "")
        budget = cleaned(CostLimitForm(request.POST))["budget"]
        cleared = "budget" in request.POST and budget is None
        return to_run(runs.apply_action(run, action, member.user, budget=budget, no_budget=cleared))
    # A report reads every score and hidden case, so a large one is asked for less often.
    rows = max(run.total, tallies.some(run.project_id, [tallies.CASES]).total())
    context = {"run": full_report(run), "no_worker": workers.notice(), "every": 1 + rows // 10_000}
    if not request.headers.get("HX-Request"):
        form = CostLimitForm(initial={"budget": run.budget})
        context |= {"form": form, "outdated": _obstacles_to_resuming(run)}
        context["unclear"] = unclear_replies(member, run)
        context["is_a_try"] = bool(run.subset) and run.split == Split.TUNE and run.judge.version > 1
        return page(request, member, "judges/run.html", context)
    if run.state != Run.State.RUNNING:
        return HttpResponseClientRefresh()
    return page(request, member, "judges/progress.html", context)


def _obstacles_to_resuming(run: Run) -> list[str]:
    waits = run.state in (Run.State.STOPPED, Run.State.CANCELLED) and not run.successor_id
    return outdated(run.judge) if waits and not can_be_renewed(run.judge) else []
