from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_GET

from accounts.models import Member
from accounts.pages import lead_page, page, posted, refusals_on
from accounts.refusals import Refused
from goldsmith.exchange import previews, tasks, uploads
from goldsmith.exchange.downloads import download
from goldsmith.exchange.forms import ExportForm, UploadForm
from goldsmith.exchange.models import Upload
from labeling.files import limits
from labeling.files.columns import IGNORE, KEEP

KEPT_AS = {"cases": "a slice", "labels": "a reviewer, if it holds bands"}


@lead_page
def upload(request: HttpRequest, member: Member) -> HttpResponseBase:
    initial = {"kind": request.GET.get("kind", "cases")}
    form = UploadForm(member.project, posted(request), request.FILES or None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            stored = uploads.store(member, form.cleaned_data["file"], form.options())
            return redirect("import", member.project.slug, stored.pk)
    return page(request, member, "exchange/upload.html", {"form": form})


@lead_page
def preview(request: HttpRequest, member: Member, upload: int) -> HttpResponseBase:
    stored = uploads.upload_of(member, upload)
    if request.method == "POST":
        mapping = _mapping(request, stored)
        if "import" in request.POST:
            tasks.start(stored, mapping)
        else:
            uploads.revise(stored, Upload.State.PREVIEW, mapping)
        return redirect("import", member.project.slug, stored.pk)
    about = previews.describe(stored)
    context = {"upload": about, "meanings": _meanings(about["kind"]), "table": _table(about)}
    return page(request, member, "exchange/import.html", context)


@lead_page
@require_GET
def export(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = ExportForm(member.project, request.GET or None)
    if form.is_valid():
        with refusals_on(form):
            return download(member, **form.cleaned_data)
    return page(request, member, "exchange/export.html", {"form": form})


def _mapping(request: HttpRequest, stored: Upload) -> dict[str, str]:
    """What was said before, and each column whose meaning the person has now changed.

    Columns are named by their place: a browser would rewrite a line break in a heading.
    """
    mapping = dict(stored.options["mapping"])
    for place, column in enumerate(previews.describe(stored).get("columns", [])):
        meaning = request.POST.get(f"column-{place}", column["read_as"])
        if limits.fault_in(meaning):
            raise Refused("That is not one of the meanings on offer.")
        if meaning != column["read_as"]:
            mapping[column["heading"]] = meaning
    return mapping


def _meanings(kind: str) -> list[tuple[str, str]]:
    known = [(name, name) for name in previews.COLUMNS[kind].known]
    return [*known, (KEEP, KEPT_AS.get(kind, "not used")), (IGNORE, "ignored")]


def _table(about: dict[str, Any]) -> dict[str, Any]:
    rows = about.get("rows", [])
    names = list(dict.fromkeys(name for row in rows for name, cell in row.items() if cell))
    return {"names": names, "rows": [[row.get(name, "") for name in names] for row in rows]}
