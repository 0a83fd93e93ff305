"""What the pages of one judge share."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from accounts.models import Member
from accounts.pages import View, lead_page, page
from goldsmith_core.web.pages import or_404
from metrics.judge.describing import name_judge
from metrics.judge.judges import find_judge
from metrics.judge.models import Judge, Run
from metrics.runs.scores import scorers

SECTIONS = {
    "judge": "Definition",
    "judge-scores": "Scores",
    "judge-errors": "Errors",
    "judge-improve": "Improve",
    "judge-stability": "Stability",
    "judge-bias": "Bias",
    "judge-pairs": "Pairs",
    "judge-compare": "Compare",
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
        "judge": {**name_judge(judge), "runs": can_run(judge)},
        "parts": list(SECTIONS.items()),
        "here": request.resolver_match and request.resolver_match.url_name,
    }
    return page(request, member, f"judges/{template}.html", {**frame, **context})


def can_run(judge: Judge) -> bool:
    return any(scorer.policy for scorer in scorers(judge))


def to_run(run: Run) -> HttpResponse:
    return redirect("judge-run", run.project.slug, run.number)
