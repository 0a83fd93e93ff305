from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_POST

from accounts.access import may_create_projects
from accounts.models import Member
from accounts.pages import lead_page, page
from exchange import label_offer, previews, tasks, uploads
from exchange.assess.placement_form import PlacementForm
from exchange.assess.projects import new_project
from exchange.column_meanings import plain_names, worth_showing
from exchange.exporting.downloads import download
from exchange.forms import ExportForm, UploadForm, WithdrawalForm
from exchange.importing import case_imports, withdrawal
from exchange.models import Upload
from exchange.reading_form import ReadingForm
from goldsmith_core.web.pages import cleaned, posted, refusals_on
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
            options = label_offer.at_first(member.project, options, afresh)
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
        revised = label_offer.revised(request, stored, about, form)
        revised = placing.revised(revised, is_read_otherwise=form.has_changed())
        # Another sheet or header has other columns, which the person has yet to see.
        is_sent = ("label" if revised.to_label else "import") in request.POST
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
        return label_offer.after_sending(request, stored)
    reviewers = list(about.get("reviewers", {}).items())
    context = {"upload": about, "form": form, "table": _table(about), "reviewers": reviewers}
    context["placing"] = placing
    context["notices"] = worth_showing(about.get("notices", []))
    context["use"] = "experiment" if options.experiment else "monitor" * options.monitor
    context |= label_offer.shown(member.project, about, options)
    if options.to_label and options.origin == "found":
        context["tabs"] = []  # they came from the first page, and have chosen no project
    return page(request, member, "exchange/import.html", context)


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
