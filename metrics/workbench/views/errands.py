"""Pages that wait for a worker: a prompt, a draft, a test of a policy."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from accounts.models import Member
from accounts.pages import cleaned, lead_page, page
from metrics.judge import errands, workers
from metrics.judge.models import Errand, Judge
from metrics.workbench.forms import NameForm
from metrics.workbench.views.frame import judge_page


@judge_page
@require_POST
def preview(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    return _to(errands.ask_for_prompt(judge, cleaned(NameForm(request.POST))["name"]))


@lead_page
@require_POST
def try_policy(request: HttpRequest, member: Member) -> HttpResponse:
    return _to(errands.ask_for_test(member.project, cleaned(NameForm(request.POST))["name"]))


@lead_page
def one_errand(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    errand = get_object_or_404(member.project.errands, number=number)
    if request.headers.get("HX-Request"):
        return HttpResponseClientRefresh() if errand.done else HttpResponse(status=204)
    if "steps" in errand.answer:
        return redirect("judge-draft", member.project.slug, number)
    context = {"errand": errands.describe_errand(errand), "asked": errand.asked}
    return page(request, member, "judges/errand.html", context | {"no_worker": workers.notice()})


def _to(errand: Errand) -> HttpResponse:
    return redirect("judge-errand", errand.project.slug, errands.awaited(errand, 1).number)
