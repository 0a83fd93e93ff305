"""The first page of an installation, which takes a file, and the form for a first judge."""

from functools import partial

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.access import lead_of, may_create_projects, user_of
from accounts.models import Member, Project, User
from accounts.pages import lead_page, page
from exchange import tasks, uploads
from exchange.assess.combined.columns import refuse_preferences
from exchange.assess.combined.loading import LoadedTable
from exchange.assess.judging import run_first_judge
from exchange.assess.projects import earlier_project, new_project
from exchange.assess.rubric import is_made_here, usual_question
from exchange.assess.unlabelled import project_with_cases, unlabelled_kind
from exchange.assess.versions.earlier import current_tables
from exchange.forms import TableForm
from exchange.importing.imports import Options
from exchange.label_offer import after_sending, needs_no_preview
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from goldsmith_core.web.pages import or_404, posted, refusals_on
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import find_rubric
from metrics.judge.models import Policy


class CriteriaForm(forms.Form):
    criteria = forms.CharField(
        label="What makes an answer good?",
        help_text="One sentence, such as: It answers the question, and every fact in it is right.",
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
    )

    def __init__(self, request: HttpRequest, rubric: Rubric) -> None:
        question = rubric.spec.question
        initial = {"criteria": "" if question == usual_question(rubric.slug) else question}
        super().__init__(posted(request), initial=initial)
        self.policies = list(Policy.objects.order_by("name").values_list("name", "name"))
        self.fields["policy"] = forms.ChoiceField(label="Model", choices=self.policies)
        if not is_made_here(rubric):  # the team has written its own question
            del self.fields["criteria"]


def start(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if not may_create_projects(user):
        raise Http404
    form = TableForm(posted(request), request.FILES or None)
    if form.is_valid():
        files = form.cleaned_data["file"]
        with refusals_on(form):
            uploads.check_files(files, Options("table"))
            for source in uploads.sources_of(files, Options("table")):
                _refuse_unreadable(source)
            options, earlier = _placed(files, user)
            with transaction.atomic():
                lead = lead_of(user, (earlier or new_project(files[0].name, user)).slug)
                upload = uploads.store(lead, files, options)
            if "label" in request.POST and options.to_label and needs_no_preview(upload):
                tasks.start(upload)
            return after_sending(request, upload)
    return render(request, "assess/start.html", {"table_form": form})


def _placed(files: list[UploadedFile], user: User) -> tuple[Options, Project | None]:
    """How the files are imported, and the project that has had them before."""
    table = Options("table", origin="found")
    earlier = earlier_project(partial(uploads.sources_of, files, table), user)
    if earlier or not (kind := unlabelled_kind(partial(uploads.sources_of, files, table), None)):
        return table, earlier
    options = Options(kind, origin="found", to_label=True)
    afresh = partial(uploads.sources_of, files, options)
    if kind == "cases":
        return options, project_with_cases(afresh, user)
    return options, earlier_project(afresh, user)


@lead_page
def newer_version(request: HttpRequest, member: Member) -> HttpResponse:
    form = TableForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_on(form):
            options = Options("table", origin="newer")
            upload = uploads.store(member, form.cleaned_data["file"], options)
            return redirect("import", member.project.slug, upload.pk)
    names = [each.name for each in current_tables(member.project)]
    return page(request, member, "assess/newer_version.html", {"form": form, "names": names})


def _refuse_unreadable(source: Source) -> None:
    """Refuse a file that no answer in the preview could make readable."""
    try:
        table = LoadedTable(source)
    except Refused:
        found = source.found
        if not (found.sheets or found.lists or found.top or found.columns):
            raise
    else:
        refuse_preferences(table)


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
