"""The first page of an installation, which takes a file, and the form for a first judge."""

from contextlib import suppress

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.access import lead_of, may_create_projects, user_of
from accounts.models import Member
from accounts.pages import lead_page, page
from exchange import uploads
from exchange.assess.combined.columns import refuse_preferences
from exchange.assess.combined.loading import LoadedTable
from exchange.assess.combined.table import read_combined
from exchange.assess.judging import run_first_judge
from exchange.assess.projects import earlier_project, new_project
from exchange.assess.rubric import is_made_here, own_rubrics, usual_question
from exchange.assess.versions.earlier import current_tables
from exchange.files.cases import read_cases
from exchange.forms import TableForm
from exchange.importing.imports import Options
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
            for source in _sources(files):
                _refuse_unreadable(source)
            earlier = earlier_project(lambda: _sources(files), user)
            kind = "cases" if _are_unlabelled_traces(files) else "table"
            options = Options(kind, origin="found")
            with transaction.atomic():
                lead = lead_of(user, (earlier or new_project(files[0].name, user)).slug)
                upload = uploads.store(lead, files, options)
            return redirect("import", lead.project.slug, upload.pk)
    return render(request, "assess/start.html", {"table_form": form})


def _sources(files: list[UploadedFile]) -> list[Source]:
    streams = [file.file for file in files if file.file]
    return Options("table").sources(streams, uploads.names_of(files))


def _are_unlabelled_traces(files: list[UploadedFile]) -> bool:
    """Their rows are spans, so read as a table they would give the wrong answers."""
    if files[1:]:
        return False
    [as_cases], [as_table] = _sources(files), _sources(files)
    with suppress(Refused):
        next(read_cases(as_cases), None)
    if not as_cases.found.are_traces:
        return False
    with suppress(Refused):
        return not read_combined([as_table], own_rubrics(None), None).rated
    return "label" in as_table.found.wanted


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
