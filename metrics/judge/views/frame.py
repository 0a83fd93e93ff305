"""What the pages of one judge share."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from accounts.models import Member
from accounts.pages import View, lead_page, page
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from goldsmith_core.web.pages import or_404
from labeling.models.rounds import Round
from metrics.calibration.scores.run_plans import try_on_labelled
from metrics.judge.describing import name_judge
from metrics.judge.judges import find_judge
from metrics.judge.models import Judge
from metrics.runs.models import Run
from metrics.runs.scores import calls_a_model

SECTIONS = {
    "judge-report": "Report",
    "judge": "Definition",
    "judge-scores": "Scores",
    "judge-improve": "Improve",
    "judge-diagnostics": "More checks",
}


def judge_page(view: Callable[..., HttpResponseBase]) -> View:
    """Turn `view(request, member, judge, ...)` into a lead's view for a route with `<judge>`."""

    @lead_page
    @wraps(view)
    def found(request: HttpRequest, member: Member, judge: str, **rest: Any) -> HttpResponseBase:
        return view(request, member, or_404(find_judge, member.project, judge), **rest)

    return found


def framed(
    request: HttpRequest, member: Member, judge: Judge, template: str, context: Mapping[str, object]
) -> HttpResponse:
    frame = {
        "judge": {**name_judge(judge), "runs": calls_a_model(judge)},
        "parts": list(SECTIONS.items()),
        "here": request.resolver_match and request.resolver_match.url_name,
    }
    return page(request, member, f"judges/{template}.html", {**frame, **context})


def to_run(run: Run) -> HttpResponse:
    return redirect("judge-run", run.project.slug, run.number)


def to_a_try(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    """Run a new version on the labelled cases. If that is refused, its own page says why."""
    try:
        return to_run(try_on_labelled(judge, member.user))
    except Refused as refusal:
        messages.warning(request, str(refusal))
        return redirect("judge", member.project.slug, str(judge))


def to_round(request: HttpRequest, round: Round, cases: int) -> HttpResponse:
    messages.success(request, f"Round {round.number} has {counted(cases, 'case')}.")
    return redirect("round", round.project.slug, round.number)


def planned(plan: Callable[[], object]) -> dict[str, object]:
    """For a page's context: what a paid step would take, or why it cannot be taken."""
    try:
        return {"plan": plan()}
    except Refused as refusal:
        return {"refusal": str(refusal)}
