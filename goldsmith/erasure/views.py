"""The pages and the API call for erasing a case or a person, and for deleting a project."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from accounts.endpoints import LeadView
from accounts.models import Member
from accounts.pages import lead_page, page
from goldsmith.erasure import BACKUPS
from goldsmith.erasure.cases import erase_case
from goldsmith.erasure.people import erase_person
from goldsmith.erasure.projects import delete_project
from goldsmith_core.web.api import returns, valid
from goldsmith_core.web.pages import posted, refusals_on

WHICH = "A case's id, a member's address, or an imported reviewer's name."
KINDS = {"case": "A case's content", "person": "A person's identity"}


class ErasureForm(forms.Form):
    kind = forms.ChoiceField(label="What to erase", choices=KINDS, widget=forms.RadioSelect)
    name = forms.CharField(label="Which", max_length=400, help_text=WHICH)
    reason = forms.CharField(max_length=1000, help_text="The reason stays in the audit trail.")
    sure = forms.BooleanField(label="I know that this cannot be undone")


class DeletionForm(forms.Form):
    project_name = forms.CharField(label="To confirm, type the project's name", max_length=150)


class ErasureSerializer(serializers.Serializer[Any]):
    what = serializers.ChoiceField(list(KINDS))
    name = serializers.CharField(max_length=400, help_text=WHICH)
    reason = serializers.CharField(max_length=1000)


class Erased(TypedDict):
    outcome: str


def _erase(lead: Member, what: str, name: str, reason: str) -> str:
    if what == "case":
        return f"{erase_case(lead.project, name, reason, lead.user)} {BACKUPS}"
    return f"They are now {erase_person(lead.project, name, reason, lead.user)}. {BACKUPS}"


@lead_page
def erase(request: HttpRequest, lead: Member) -> HttpResponse:
    case = request.GET.get("case")
    form = ErasureForm(posted(request), initial={"kind": "case", "name": case} if case else {})
    with refusals_on(form):
        if form.is_valid():
            given = form.cleaned_data
            messages.success(request, _erase(lead, given["kind"], given["name"], given["reason"]))
            return redirect("audit", lead.project.slug)
    return page(request, lead, "erase.html", {"form": form})


@lead_page
def delete(request: HttpRequest, lead: Member) -> HttpResponse:
    form = DeletionForm(posted(request))
    with refusals_on(form):
        if form.is_valid():
            typed = form.cleaned_data["project_name"]
            messages.success(request, delete_project(lead.project, typed))
            return redirect("projects")
    return page(request, lead, "delete_project.html", {"form": form})


class Erasures(LeadView):
    @returns(Erased, 201)
    @extend_schema(request=ErasureSerializer)
    def post(self, request: Request, project: str) -> Response:
        """Erase a case's content or a person's identity, for good."""
        outcome = _erase(self.member, **valid(ErasureSerializer, request.data))
        return Response({"outcome": outcome}, status=201)
