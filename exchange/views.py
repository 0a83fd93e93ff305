from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_POST

from accounts.access import may_create_projects
from accounts.models import Member, Project
from accounts.pages import lead_page, page
from exchange import previews, tasks, uploads
from exchange.assess.combined.table import read_combined
from exchange.assess.placement_form import PlacementForm
from exchange.assess.projects import new_project
from exchange.assess.rubric import own_rubrics
from exchange.assess.unlabelled import unlabelled_kind
from exchange.column_meanings import plain_names, worth_showing
from exchange.exporting.downloads import download
from exchange.forms import ExportForm, UploadForm, WithdrawalForm
from exchange.importing import case_imports, withdrawal
from exchange.importing.imports import Options
from exchange.models import Upload
from exchange.reading_form import ReadingForm
from exchange.tables.columns import KEEP
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from goldsmith_core.web.pages import cleaned, posted, refusals_on
from labeling.cases.batches import Use
from labeling.rounds.starting import FIRST_SAMPLE
from labeling.rubrics.versions import rubric_or_only

CASE_IMPORTS_SHOWN = 10


@lead_page
def upload(request: HttpRequest, member: Member) -> HttpResponseBase:
    initial = {"kind": "cases", "use": "calibrate"} | request.GET.dict()
    form = UploadForm(member.project, posted(request), request.FILES or None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            files, options = form.cleaned_data["file"], form.options()
            uploads.check_files(files, options)
            afresh = partial(uploads.sources_of, files, options)
            options = _as_offered(member.project, options, afresh)
            stored = uploads.store(member, files, options)
            return redirect("import", member.project.slug, stored.pk)
    earlier = [
        {**one, "reviewers": list(one["reviewers"].items())}
        for one in withdrawal.label_imports(member.project)
    ]
    of_cases = case_imports.case_imports(member.project)[:CASE_IMPORTS_SHOWN]
    context = {"form": form, "imports": earlier, "case_imports": of_cases}
    return page(request, member, "exchange/upload.html", context)


@lead_page
def preview(request: HttpRequest, member: Member, upload: int) -> HttpResponseBase:
    stored = uploads.upload_of(member, upload)
    about, options = previews.describe(stored), uploads.options_of(stored)
    has_values = any(file["values"] for file in about.get("files", {}).values())
    bands = rubric_or_only(member.project, options.rubric).spec.bands if has_values else []
    form = ReadingForm(about, options, [band.name for band in bands], posted(request))
    placing = PlacementForm(about, options, posted(request))
    if request.method == "POST":
        cleaned(form)
        if cleaned(placing).get("version") == "apart" and may_create_projects(member.user):
            uploads.move(stored, new_project(stored.names[0], member.user))
        revised = _as_pressed(request, stored, form.revised())
        if revised.kind == "table" and form.moves_the_table():
            revised = replace(revised, to_label=_lacks_labels(stored, revised))
        revised = placing.revised(revised, is_read_otherwise=form.has_changed())
        # Another sheet or header has other columns, which the person has yet to see.
        is_sent = "import" in request.POST or ("label" in request.POST and revised.to_label)
        if is_sent and not form.moves_the_table():
            tasks.start(stored, revised)
        else:
            uploads.revise(stored, Upload.State.PREVIEW, revised)
        if revised.kind == "table" and stored.state == Upload.State.DONE and not revised.to_label:
            # The first notice is the reading, which heads the report.
            notices, seen = worth_showing(stored.outcome["notices"][1:]), about.get("notices", [])
            seen += about["placement"]["changes"] if "placement" in about else []
            if unseen := [notice for notice in notices if notice not in seen]:
                messages.info(request, " ".join(unseen))
            return redirect("assessment", stored.project.slug)
        return after_sending(request, stored)
    reviewers = list(about.get("reviewers", {}).items())
    context = {"upload": about, "form": form, "table": _table(about), "reviewers": reviewers}
    context["placing"] = placing
    context["notices"] = worth_showing(about.get("notices", []))
    context["use"] = "experiment" if options.experiment else "monitor" * options.monitor
    context |= _offer_to_label(member.project, about, options)
    if options.to_label and options.origin == "found":
        context["tabs"] = []  # they came from the first page, and have chosen no project
    return page(request, member, "exchange/import.html", context)


def _offer_to_label(
    project: Project, about: previews.ShownUpload, options: Options
) -> dict[str, object]:
    files = about.get("files", {}).values()
    holds = {column["heading"]: column["read_as"] for file in files for column in file["columns"]}
    lacks_labels = any("label" in file["wanted"] for file in files)
    return {
        "to_label": options.to_label,
        "may_label": lacks_labels or _are_for_calibrating(project, options),
        "first_sample": FIRST_SAMPLE,
        "has_scores": any(each.startswith("score") for each in holds.values()),
        "tags": [heading[:60] for heading, each in holds.items() if each == KEEP][:10],
    }


def after_sending(request: HttpRequest, stored: Upload) -> HttpResponse:
    if stored.state != Upload.State.DONE or not uploads.options_of(stored).to_label:
        return redirect("import", stored.project.slug, stored.pk)
    for sentence in stored.outcome["for_the_desk"]:
        messages.warning(request, sentence)
    return redirect("desk", stored.project.slug)


def needs_no_preview(stored: Upload) -> bool:
    """Whether it was read with no question, and with nothing to remark after the reading."""
    about = previews.describe(stored)
    asks = about["error"] or ("placement" in about and about["placement"]["question"])
    return not (asks or worth_showing(about["notices"][1:]))


def _are_for_calibrating(project: Project, options: Options) -> bool:
    return options.kind == "cases" and options.use(project) == Use.CALIBRATE


def _as_offered(project: Project, options: Options, afresh: Callable[[], list[Source]]) -> Options:
    """Labelling is the main offer for a table with no labels, and for a project's first cases."""
    if options.kind == "table" and (kind := unlabelled_kind(afresh, project)):
        return replace(options, kind=kind, to_label=True)
    is_first = _are_for_calibrating(project, options) and not project.reviews.exists()
    return replace(options, to_label=is_first)


def _lacks_labels(stored: Upload, options: Options, *, beside_scores: bool = False) -> bool:
    with (
        uploads.opened(stored, options=replace(options, to_label=False)) as sources,
        suppress(Refused),
    ):
        read_combined(sources, own_rubrics(stored.project), stored.project)
    found = [source.found for source in sources]
    has_scores = any(to.startswith("score") for each in found for to in each.columns.values())
    return all(each.lacks_labels for each in found) and (has_scores or not beside_scores)


def _as_pressed(request: HttpRequest, stored: Upload, options: Options) -> Options:
    """What the button says of the file's labels. A column that is said to hold some decides."""
    if "has_labels" in request.POST and options.kind == "cases":
        options = Options("table", batch=options.batch, origin=options.origin)
        return replace(options, to_label=_lacks_labels(stored, options, beside_scores=True))
    has_labels = any(to.startswith(("label", "agrees")) for to in options.mapping.values())
    if has_labels or "has_labels" in request.POST or "import" in request.POST:
        return replace(options, to_label=False)
    return replace(options, to_label=options.to_label or "label" in request.POST)


@lead_page
@require_POST
def withdraw(request: HttpRequest, member: Member, label_import: int) -> HttpResponseBase:
    reason = cleaned(WithdrawalForm(request.POST))["reason"]
    done = withdrawal.withdraw(member.project, label_import, reason, member.user)
    messages.success(request, withdrawal.outcome(label_import, done))
    return redirect("upload", member.project.slug)


@lead_page
@require_POST
def withdraw_cases(request: HttpRequest, member: Member, case_import: int) -> HttpResponseBase:
    reason = cleaned(WithdrawalForm(request.POST))["reason"]
    done = case_imports.withdraw(member.project, case_import, reason, member.user)
    messages.success(request, case_imports.outcome(case_import, done))
    return redirect("upload", member.project.slug)


@lead_page
@require_GET
def export(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = ExportForm(member.project, request.GET or None)
    if form.is_valid():
        with refusals_on(form):
            return download(member, **form.cleaned_data)
    return page(request, member, "exchange/export.html", {"form": form})


def _table(about: previews.ShownUpload) -> dict[str, object]:
    rows = about.get("rows", [])
    names = list(dict.fromkeys(name for row in rows for name, cell in row.items() if cell))
    plain = plain_names(about["kind"]) | {"slices": "Tags"}
    headings = [plain.get(name, name) for name in names]
    return {"names": headings, "rows": [[row.get(name, "") for name in names] for row in rows]}
