"""The first page of an installation, which takes a file, and the report on it."""

from django import forms
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from accounts.access import lead_of, may_create_projects, user_of
from accounts.models import Member
from accounts.pages import lead_page, page
from goldsmith.assess.judging import run_first_judge
from goldsmith.assess.projects import project_named_after
from goldsmith.assess.report import Advice, assessment, judges_of
from goldsmith.assess.rubric import SLUG, USUAL_QUESTION
from goldsmith.exchange import uploads
from goldsmith.exchange.choices import rubric_with_labels
from goldsmith.exchange.imports import Options
from goldsmith_core.web.pages import or_404, posted, refusals_on
from labeling.cases.content import opening_of_answer
from labeling.models.rubrics import Rubric
from metrics.judge.models import Policy, Run
from metrics.runs import workers
from metrics.runs.progress import count_run
from metrics.stats.figures import plain

SECOND_OPINIONS = 30


class TableForm(forms.Form):
    file = forms.FileField(max_length=255)


class CriteriaForm(forms.Form):
    criteria = forms.CharField(
        label="What makes an answer good?",
        help_text="One sentence, such as: It answers the question, and every fact in it is right.",
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
    )

    def __init__(self, request: HttpRequest, rubric: Rubric) -> None:
        question = rubric.spec.question
        initial = {"criteria": "" if question == USUAL_QUESTION else question}
        super().__init__(posted(request), initial=initial)
        self.policies = list(Policy.objects.order_by("name").values_list("name", "name"))
        self.fields["policy"] = forms.ChoiceField(label="Model", choices=self.policies)
        if rubric.slug != SLUG:  # the team has written its own question
            del self.fields["criteria"]


def start(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if not may_create_projects(user):
        raise Http404
    form = TableForm(posted(request), request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        with refusals_on(form):
            uploads.check_file(file, Options("table"))
            with transaction.atomic():
                lead = lead_of(user, project_named_after(file.name, user).slug)
                upload = uploads.store(lead, file, Options("table"))
            return redirect("import", lead.project.slug, upload.pk)
    return render(request, "assess/start.html", {"table_form": form})


@lead_page
def report(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if not project.rubrics.exists():
        return page(request, member, "assess/report.html", {})
    rubric = or_404(rubric_with_labels, project, request.GET.get("rubric", ""))
    form = CriteriaForm(request, rubric)
    if form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data
            run_first_judge(rubric, given.get("criteria", ""), given["policy"], member.user)
            return redirect("assessment", project.slug)
    run = project.runs.select_related("judge").order_by("number").last()
    context = {
        "form": form,
        "has_policy": bool(form.policies),
        "run": count_run(run) if run and run.state != Run.State.DONE else None,
        "no_worker": workers.notice(),
    }
    if not (run and run.state == Run.State.RUNNING and request.headers.get("HX-Request")):
        found = plain(assessment(rubric, judges_of(rubric), member))
        for row in (row for judge in found["judges"].values() for row in judge["differences"]):
            row["opening"] = opening_of_answer(row["content"], rubric.spec.fields)
        context |= {"report": found, "action": _action(project.slug, found["next"])}
    return page(request, member, "assess/report.html", context)


def _action(slug: str, advice: Advice) -> dict[str, str] | None:
    def address(name: str, *more: str) -> str:
        return reverse(name, args=[slug, *more])

    if advice["step"] == "judge":  # its form is on the page
        return None
    sample = f"?second_opinion=1&sample={SECOND_OPINIONS}"
    text, url = {
        "label": ("Import a labelled table", f"{address('upload')}?kind=table"),
        "rule": ("Go to the disputes", address("disputes")),
        "errors": ("Read the errors", address("judge-errors", advice["judge"] or "-")),
        "second-opinion": ("Ask for a second opinion", address("new-round") + sample),
        "plan": ("Plan the labels", address("rounds")),
    }[advice["step"]]
    return {"text": text, "url": url}
