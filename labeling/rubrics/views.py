"""Writing and reading rubrics."""

from collections.abc import Callable, Mapping

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from accounts.models import Member
from accounts.pages import lead_page, page
from accounts.submissions import NotAccepted
from goldsmith_core.errors import Refused
from goldsmith_core.web.pages import cleaned, or_404, posted
from goldsmith_core.web.versions import in_words
from goldsmith_core.yaml_definitions import MOST_BYTES
from labeling.cases.display import rubric_panel
from labeling.rubrics.changes import consequence, diff
from labeling.rubrics.editor import STARTER, Editor, starter_for
from labeling.rubrics.spec import RubricData, RubricSpec
from labeling.rubrics.versions import (
    add_rubric,
    describe_rubric,
    find_rubric,
    latest_rubric,
    latest_rubrics,
    read_rubric,
)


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
    found = or_404(find_rubric, member.project, rubric)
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
    project = member.project
    start = or_404(find_rubric, project, rubric).spec.as_data() if rubric else starter_for(project)
    return edit_from(request, member, start, rubric)


def edit_from(
    request: HttpRequest, member: Member, start: RubricData, rubric: str | None
) -> HttpResponse:
    data = posted(request)
    if "yaml" in request.POST:  # "Use the form instead", in the YAML editor
        try:
            data, start = None, _read_yaml(request).as_data() if _has_yaml(request) else start
        except Refused:
            # The form cannot hold it. The YAML editor gets the same POST, and shows the fault.
            return NotAccepted(_yaml_editor(member, rubric), preserve_request=True)
    editor = Editor(data, start)
    used = max(n for n, row in enumerate(editor.bands, 1) if n == 1 or row["name"].value())
    context = {
        "editing": rubric,
        "form": editor.form,
        "bands": editor.bands[:used],
        "spare_bands": editor.bands[used:],
        "examples": editor.examples[: editor.examples_used + 1],
        "spare_examples": editor.examples[editor.examples_used + 1 :],
    }
    read = editor.spec if data else None
    return _preview_or_save(request, member, read, "labeling/rubric_form.html", context)


@lead_page
def edit_yaml(request: HttpRequest, member: Member, rubric: str | None = None) -> HttpResponse:
    start = or_404(find_rubric, member.project, rubric).spec if rubric else None
    data, text = posted(request), start.as_yaml() if start else ""
    if "construct" in request.POST:  # "Use YAML instead", in the form
        data, text = None, Editor(data, start.as_data() if start else STARTER).as_yaml()
    context = {"editing": rubric, "form": YamlForm(data, initial={"yaml": text})}

    def read() -> RubricSpec:
        spec = _read_yaml(request)
        if request.FILES:  # a browser does not send a file twice
            context["form"] = YamlForm(initial={"yaml": spec.as_yaml()})
        return spec

    template = "labeling/rubric_yaml.html"
    return _preview_or_save(
        request, member, read if data or request.FILES else None, template, context
    )


def _yaml_editor(member: Member, rubric: str | None) -> str:
    if rubric:
        return reverse("edit-rubric-yaml", args=[member.project.slug, rubric])
    return reverse("new-rubric-yaml", args=[member.project.slug])


def _has_yaml(request: HttpRequest) -> bool:
    return bool(request.FILES or request.POST["yaml"].strip())


def _read_yaml(request: HttpRequest) -> RubricSpec:
    given = cleaned(YamlForm(request.POST, request.FILES))
    if file := given["file"]:
        return read_rubric(file.read(MOST_BYTES + 1), file.name)
    return read_rubric(given["yaml"], "The rubric")


def _preview_or_save(
    request: HttpRequest,
    member: Member,
    read: Callable[[], RubricSpec] | None,
    template: str,
    context: Mapping[str, object],
) -> HttpResponse:
    """A new version is saved only once a preview has said what it costs."""
    wording_only = "wording_only" in request.POST
    shown: dict[str, object] = {"wording_only": wording_only}
    try:
        if read:
            spec = read()
            shown |= _preview(member, spec, wording_only)
            seen = request.POST.get("previewed") == shown["previewed"]
            if "save" in request.POST and (seen or shown["is_first"] or shown["is_same"]):
                saved = add_rubric(member.project, spec, member.user, wording_only=wording_only)
                if shown["is_same"]:
                    messages.warning(
                        request, f"Nothing differs from {in_words(saved)}, so it stays as it is."
                    )
                else:
                    messages.success(request, f"Saved as {in_words(saved)}.")
                return redirect("rubric", member.project.slug, saved.slug)
    except Refused as refusal:
        shown["refusal"] = str(refusal)
    return page(request, member, template, {**context, **shown})


def _preview(member: Member, spec: RubricSpec, wording_only: bool) -> dict[str, object]:
    previous = latest_rubric(member.project, spec.id)
    cost = consequence(member.project, spec, wording_only=wording_only)
    return {
        "consequence": cost,
        "rubric": rubric_panel(member.project_id, spec),
        "diff": previous and diff(previous.spec, spec),
        "is_first": previous is None,
        "is_same": previous and previous.spec == spec,
        "previewed": f"{previous} {wording_only} {cost}",
    }
