"""Making, downloading and cancelling a sheet, from its round's page."""

from io import BytesIO

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import slugify
from django.views.decorators.http import require_GET, require_POST

from accounts.models import Member
from accounts.pages import lead_page
from exchange.exporting.downloads import CONTENT_TYPES
from exchange.sheets.making import make_sheet, write_sheet
from goldsmith_core.web.pages import cleaned, or_404
from labeling.rounds.opening import find_round
from labeling.sheets import reserving
from labeling.sheets.states import sheets_out


class SheetForm(forms.Form):
    name = forms.CharField()
    cases = forms.IntegerField(required=False)
    by_two = forms.BooleanField(required=False)


@lead_page
@require_POST
def make(request: HttpRequest, member: Member, number: int) -> HttpResponseBase:
    round, given = or_404(find_round, member.project, number), cleaned(SheetForm(request.POST))
    made = make_sheet(round, given["name"], given["cases"], member.user, by_two=given["by_two"])
    tell = messages.warning if made.too_long else messages.success
    tell(request, f"{made.summary} Download it below, and send it to them.")
    return redirect("round", member.project.slug, number)


@lead_page
@require_GET
def download(request: HttpRequest, member: Member, number: int, sheet: int) -> HttpResponseBase:
    round = or_404(find_round, member.project, number)
    found, file = get_object_or_404(sheets_out(round=round), number=sheet), BytesIO()
    name = (
        f"{slugify(f'{found.reviewer.name} round {number} sheet {sheet}'.replace('@', ' '))}.xlsx"
    )
    write_sheet(file, name, found, member.user)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name, content_type=CONTENT_TYPES["xlsx"])


@lead_page
@require_POST
def cancel(request: HttpRequest, member: Member, number: int, sheet: int) -> HttpResponseBase:
    round = or_404(find_round, member.project, number)
    reserving.cancel(or_404(reserving.find_sheet, round, sheet), member.user)
    messages.success(request, f"Sheet {sheet} is cancelled, and its cases are back in the queue.")
    return redirect("round", member.project.slug, number)
