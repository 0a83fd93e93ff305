"""The review desk, and a reviewer's own labels."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.models import Member
from accounts.pages import member_page, page
from goldsmith_core.errors import Refused
from goldsmith_core.web.pages import cleaned, paged
from labeling.cases.content import opening_words
from labeling.cases.display import rubric_panel, sections
from labeling.models.rounds import Assignment
from labeling.review import desk, skipping
from labeling.review.assignment import next_assignment
from labeling.review.labels import LONGEST_NOTE, LabelChoice, save_labels
from labeling.rounds import slots


class ChoiceForm(forms.Form):
    version = forms.IntegerField(required=False)  # the one on the reviewer's screen
    band = forms.CharField(required=False)
    note = forms.CharField(required=False)
    unclear = forms.BooleanField(required=False)


class ReportForm(forms.Form):
    problem = forms.CharField(required=False)


@member_page
def next_case(request: HttpRequest, member: Member) -> HttpResponse:
    if onward := _on_to_next(member):
        return onward
    context = {"why": desk.why_empty(member), **_progress_bar(member, None)}
    return page(request, member, "labeling/desk_empty.html", context)


def _on_to_next(member: Member) -> HttpResponse | None:
    assignment = next_assignment(member)
    return redirect("assignment", member.project.slug, assignment.key) if assignment else None


def _progress_bar(member: Member, assignment: Assignment | None) -> dict[str, object]:
    return {"workload": desk.workload(member), "previous": desk.labelled_before(member, assignment)}


def _own(member: Member, key: UUID) -> Assignment:
    owner, assignment = desk.assignment_for(member.user, key)
    if owner != member:
        raise Http404
    return assignment


@member_page
def one_case(request: HttpRequest, member: Member, assignment: UUID) -> HttpResponse:
    own = _own(member, assignment)
    if request.method == "POST":
        messages.success(request, _act(member, own, request.POST))
        if "list" in request.GET:
            return redirect(f"{reverse('labels', args=[member.project.slug])}?{_page(request)}")
        return _on_to_next(member) or redirect("desk", member.project.slug)
    rubrics, said = desk.show_rubrics(own), desk.own_labels([own])[own.pk]
    changed = desk.changed_versions(member, own)
    context = {
        "key": own.key,
        "amending": own.state == Assignment.State.DONE,
        "sections": sections(own.case.content, rubrics[0].spec.fields),
        "rubrics": [
            rubric_panel(member.project_id, rubric.spec, rubric.version)
            | {"said": said.get(rubric.slug), "was_version": changed.get(rubric.slug)}
            for rubric in rubrics
        ],
        "longest_note": LONGEST_NOTE,
        **_progress_bar(member, own),
    }
    return page(request, member, "labeling/desk.html", context)


def _page(request: HttpRequest) -> str:
    return f"page={request.GET['list']}" if request.GET["list"].isdecimal() else ""


def _choice(slug: str, data: QueryDict) -> LabelChoice:
    given = cleaned(ChoiceForm(data, prefix=slug))
    version = given.pop("version")
    return LabelChoice(f"{slug}@{version}" if version else slug, **given)


def _act(member: Member, assignment: Assignment, data: QueryDict) -> str:
    match data.get("action", "save"):
        case "save":
            choices = [_choice(rubric.slug, data) for rubric in assignment.round.versions]
            if not all(choice.band for choice in choices):
                raise Refused("Choose a grade first.")
            word = "Amended" if assignment.state == Assignment.State.DONE else "Saved"
            save_labels(member, assignment, choices)
            return f"{word}: {', '.join(choice.band for choice in choices)}."
        case "defer":
            skipping.defer(assignment)
            return "Deferred to the end of your queue."
        case "hand-back":
            skipping.hand_back(assignment)
            return "Handed back."
        case "report":
            skipping.report(assignment, cleaned(ReportForm(data))["problem"])
            return "Reported to the leads."
    raise Refused("The desk has no such action.")


@require_POST
@member_page
def keep_lease(request: HttpRequest, member: Member, assignment: UUID) -> HttpResponse:
    own = _own(member, assignment)
    slots.renew(own.round_id, own.case_id, member.user)
    return HttpResponse(status=204)


@member_page
def own_labels(request: HttpRequest, member: Member) -> HttpResponse:
    rows = desk.labelled(member).prefetch_related("case", "round__rubrics")
    assignments, pager = paged(request, rows)
    said = desk.own_labels(assignments)
    listed = [
        {
            "key": a.key,
            "at": a.changed_at,
            "words": opening_words(a.case.content, a.round.versions[0].spec.fields),
            "labels": list(said[a.pk].values()),
        }
        for a in assignments
    ]
    return page(request, member, "labeling/own_labels.html", {"rows": listed, "pager": pager})
