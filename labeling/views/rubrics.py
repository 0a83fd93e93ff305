"""Writing and reading rubrics."""

import hashlib
from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Member
from accounts.pages import cleaned, lead_page, page, posted
from accounts.refusals import Refused
from labeling.definitions import MOST_BYTES
from labeling.reading import rubric_panel
from labeling.rubric_changes import consequence, diff
from labeling.rubric_form import STARTER, Editor
from labeling.rubrics import (
    add_rubric,
    describe_rubric,
    latest_rubrics,
    latest_version,
    read_rubric,
    rubric_or_404,
)
from labeling.spec import RubricSpec


class YamlForm(forms.Form):
    file = forms.FileField(required=False, label="A YAML file")
    yaml = forms.CharField(
        required=False,
        strip=False,
        label="Or its text",
        widget=forms.Textarea({"rows": 22, "class": "code", "spellcheck": "false"}),
    )


@lead_page
def rubric_list(request: HttpRequest, member: Member) -> HttpResponse:
    rows = [describe_rubric(rubric) for rubric in latest_rubrics(member.project)]
    return page(request, member, "labeling/rubrics.html", {"rubrics": rows})


@lead_page
def one_rubric(request: HttpRequest, member: Member, rubric: str) -> HttpResponse:
    found = rubric_or_404(member.project, rubric)
    versions = list(member.project.rubrics.filter(slug=found.slug).order_by("version"))
    context = {
        "about": describe_rubric(found),
        "rubric": rubric_panel(member.project_id, found.spec),
        "versions": [describe_rubric(version) for version in reversed(versions)],
        "diff": found.version > 1 and diff(versions[found.version - 2].spec, found.spec),
        "yaml": found.spec.as_yaml(),
    }
    return page(request, member, "labeling/rubric.html", context)


@lead_page
def edit(request: HttpRequest, member: Member, rubric: str | None = None) -> HttpResponse:
    start = rubric_or_404(member.project, rubric).spec.as_data() if rubric else STARTER
    return edit_from(request, member, start, rubric)


def edit_from(
    request: HttpRequest, member: Member, start: dict[str, Any], rubric: str | None
) -> HttpResponse:
    editor = Editor(posted(request), start)
    used = max(n for n, row in enumerate(editor.bands, 1) if n == 1 or row["name"].value())
    context = {
        "editing": rubric,
        "form": editor.form,
        "bands": editor.bands[:used],
        "spare_bands": editor.bands[used:],
        "examples": editor.examples,
    }
    return _preview_or_save(request, member, editor.spec, "labeling/rubric_form.html", context)


@lead_page
def edit_yaml(request: HttpRequest, member: Member, rubric: str | None = None) -> HttpResponse:
    text = rubric_or_404(member.project, rubric).spec.as_yaml() if rubric else ""
    form = YamlForm(posted(request), request.FILES or None, initial={"yaml": text})
    context = {"editing": rubric, "form": form}

    def read() -> RubricSpec:
        given = cleaned(form)
        if not given["file"]:
            return read_rubric(given["yaml"], "The rubric")
        spec = read_rubric(given["file"].read(MOST_BYTES + 1), given["file"].name)
        # A browser does not send a file twice.
        context["form"] = YamlForm(initial={"yaml": spec.as_yaml()})
        return spec

    return _preview_or_save(request, member, read, "labeling/rubric_yaml.html", context)


def _preview_or_save(
    request: HttpRequest,
    member: Member,
    read: Callable[[], RubricSpec],
    template: str,
    context: dict[str, Any],
) -> HttpResponse:
    """A new version is saved only as it was previewed, so its cost has always been said."""
    wording_only = "wording_only" in request.POST
    shown: dict[str, Any] = {"wording_only": wording_only}
    try:
        if request.method == "POST":
            spec = read()
            shown |= _preview(member, spec, wording_only)
            seen = shown["is_first"] or request.POST.get("previewed") == shown["previewed"]
            if "save" in request.POST and seen:
                saved = add_rubric(member.project, spec, member.user, wording_only=wording_only)
                messages.success(request, f"Saved as {saved}.")
                return redirect("rubric", member.project.slug, saved.slug)
    except Refused as refusal:
        shown["refusal"] = str(refusal)
    return page(request, member, template, context | shown)


def _preview(member: Member, spec: RubricSpec, wording_only: bool) -> dict[str, Any]:
    previous = latest_version(member.project, spec.id)
    proposal = f"{previous} {wording_only} {spec.as_yaml()}"
    return {
        "consequence": consequence(member.project, spec, wording_only=wording_only),
        "rubric": rubric_panel(member.project_id, spec),
        "diff": previous and diff(previous.spec, spec),
        "is_first": previous is None,
        "previewed": hashlib.sha256(proposal.encode()).hexdigest(),
    }
