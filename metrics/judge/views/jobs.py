"""Pages that wait for a worker: a prompt, a draft, a test of a model."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from accounts.models import Member
from accounts.pages import lead_page, page
from goldsmith_core.web.pages import cleaned
from metrics.judge.models import Judge
from metrics.judge.views.forms import NameForm
from metrics.judge.views.frame import judge_page
from metrics.runs import workers
from metrics.runs.jobs import sending
from metrics.runs.models import JudgeJob


@judge_page
@require_POST
def preview(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    return _to(sending.ask_for_prompt(judge, cleaned(NameForm(request.POST))["name"]))


@lead_page
@require_POST
def try_policy(request: HttpRequest, member: Member) -> HttpResponse:
    return _to(sending.ask_for_test(member.project, cleaned(NameForm(request.POST))["name"]))


@lead_page
def one_job(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    job = get_object_or_404(member.project.judge_jobs, number=number)
    if request.headers.get("HX-Request"):
        return HttpResponseClientRefresh() if job.done else HttpResponse(status=204)
    if "steps" in job.answer:
        editor = reverse("judge-draft", args=[member.project.slug, number], query=request.GET)
        return redirect(editor)
    context = {"job": sending.describe_job(job), "asked": job.asked}
    return page(request, member, "judges/job.html", context | {"no_worker": workers.notice()})


def _to(job: JudgeJob) -> HttpResponse:
    return redirect("judge-job", job.project.slug, sending.awaited(job, 1).number)
