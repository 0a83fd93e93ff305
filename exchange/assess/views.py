"""The first page of an installation, which takes a file, and the form for a first judge."""

from django import forms
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.access import lead_of, may_create_projects, user_of
from accounts.models import Member
from accounts.pages import lead_page, page
from exchange import uploads
from exchange.assess.judging import run_first_judge
from exchange.assess.projects import project_named_after
from exchange.assess.rubric import SLUG, USUAL_QUESTION
from exchange.importing.imports import Options
from goldsmith_core.web.pages import or_404, posted, refusals_on
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import find_rubric
from metrics.judge.models import Policy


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
def first_judge(request: HttpRequest, member: Member, rubric: str) -> HttpResponse:
    found = or_404(find_rubric, member.project, rubric)
    form = CriteriaForm(request, found)
    if form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data
            run = run_first_judge(found, given.get("criteria", ""), given["policy"], member.user)
            return redirect("judge-report", member.project.slug, run.judge.slug)
    context = {"form": form, "has_policy": bool(form.policies), "name": found.spec.name}
    return page(request, member, "assess/first_judge.html", context)
