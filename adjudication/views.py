"""The pages on which leads settle cases and reviewers learn the outcome."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from accounts.models import Member
from accounts.pages import lead_page, member_page, page
from adjudication import causes, disputes, queue, reports, rulings
from adjudication.feedback import describe_feedback, settled_labels
from adjudication.models import Cause
from adjudication.settling import WAYS, settled_in_words, with_a_lone_import
from goldsmith_core.web.pages import cleaned, or_404, paged
from labeling import tallies
from labeling.cases.content import FIELDS, opening_words
from labeling.cases.display import rubric_panel, sections
from labeling.models.labels import CaseReview
from labeling.review.labels import LONGEST_NOTE
from labeling.rubrics.versions import distinct_versions, find_rubric, latest_rubrics
from labeling.rubrics.views import edit_from


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices=[(name, name) for name in rulings.DECISIONS])
    band = forms.CharField(required=False)
    cause = forms.CharField(required=False)
    reason = forms.CharField(required=False)
    owner = forms.CharField(required=False)
    seen = forms.CharField()


def _list_context(member: Member, show: str) -> dict[str, object]:
    counts = queue.counts(member.project, tallies.read(member.project_id))
    return {
        "counts": counts.total,
        "under_which": counts.under_which("blocking"),
        "show": show,
        "settleable": counts.versions_with("blocking"),
        "with_singles": counts.versions_with("single"),
        "lists": [
            {"name": name, "label": text, "count": counts.total[name]}
            for name, text in queue.LISTS.items()
            if name != "single" or counts.total[name]
        ],
        "reports": reports.open_reports(member.project).count(),
        "rubrics": [rubric.slug for rubric in latest_rubrics(member.project)],
    }


def _lone_imports(member: Member) -> list[tuple[str, int]]:
    """Each rubric version that has cases with one imported label and no gold, and their number."""
    imports = member.project.label_imports.filter(withdrawn_at=None).select_related("rubric")
    imported = {each.rubric.labels_version_id for each in imports.defer("counts")}
    versions = distinct_versions(member.project) if imported else []
    counts = (
        (str(version), with_a_lone_import(version).count())
        for version in versions
        if version.labels_version_id in imported
    )
    return [(name, count) for name, count in counts if count]


@lead_page
def dispute_list(request: HttpRequest, member: Member) -> HttpResponse:
    show = request.GET.get("show", "open")
    found = queue.read_page(member.project, show, cursor=request.GET.get("cursor", ""))
    rows = disputes.describe(member.project, found.reviews, member.user)
    context = _list_context(member, show) | {
        "rows": [{**row, "words": opening_words(row["case"], list(FIELDS))} for row in rows],
        "next": found.next,
        "lone_imports": _lone_imports(member) if show == "open" else [],
    }
    return page(request, member, "adjudication/disputes.html", context)


@lead_page
def one_dispute(request: HttpRequest, member: Member, dispute: int) -> HttpResponse:
    project = member.project
    review = get_object_or_404(disputes.open_to_leads(), project=project, pk=dispute)
    if request.method == "POST":
        return _decide(request, member, review)
    [described] = disputes.describe(project, [review], member.user)
    wording = review.rubric.latest_wording()
    following = queue.following(project, review.pk, review.dispute)
    context = {
        "dispute": described,
        "draft": f"{member.pk}.{review.pk}.{len(described['rulings'])}",
        "sections": sections(described["case"]),
        "rubric": rubric_panel(project.pk, wording.spec, wording.version),
        "causes": Cause.choices,
        "counts": queue.counts(project, tallies.read(project.pk)).total,
        "following": following and following.pk,
        "longest_note": LONGEST_NOTE,
    }
    return page(request, member, "adjudication/dispute.html", context)


def _decide(request: HttpRequest, member: Member, review: CaseReview) -> HttpResponse:
    given, kind = cleaned(DecisionForm(request.POST)), review.dispute
    ruling = rulings.decide(review, member.user, given["decision"], given)
    messages.success(request, rulings.outcome(review, ruling))
    if given["decision"] in ("reopen", "answer") and review.complete:
        return redirect(request.path)
    if following := queue.following(member.project, review.pk, kind):
        return redirect("dispute", member.project.slug, following.pk)
    return redirect("disputes", member.project.slug)


@require_POST
@lead_page
def settle(request: HttpRequest, member: Member, rubric: str) -> HttpResponse:
    found = or_404(find_rubric, member.project, rubric)
    how = "single" if "single" in request.POST else "majority"
    messages.success(request, settled_in_words(WAYS[how](found, member.user), how))
    return redirect("disputes", member.project.slug)


@lead_page
def report_list(request: HttpRequest, member: Member) -> HttpResponse:
    found, pager = paged(request, reports.open_reports(member.project))
    rows = [{**reports.describe_report(each), "case": each.assignment.case_id} for each in found]
    context = _list_context(member, "reports") | {"rows": rows, "pager": pager}
    return page(request, member, "adjudication/reports.html", context)


@require_POST
@lead_page
def decide_report(request: HttpRequest, member: Member, report: int) -> HttpResponse:
    broken = "exclude" in request.POST
    found = get_object_or_404(reports.reports_of(member.project), pk=report)
    reports.decide(found, member.user, broken=broken)
    messages.success(request, "Excluded." if broken else "The case goes back to the reviewer.")
    return redirect("reports", member.project.slug)


@lead_page
def cause_tables(request: HttpRequest, member: Member, rubric: str) -> HttpResponse:
    found = or_404(find_rubric, member.project, rubric)
    context = _list_context(member, found.slug) | {
        "about": {"id": found.slug, "name": found.spec.name},
        "causes": causes.causes_under(member.project, found.slug),
        "offers": causes.offered_examples(found, member.user),
    }
    return page(request, member, "adjudication/causes.html", context)


@lead_page
def add_examples(request: HttpRequest, member: Member, rubric: str) -> HttpResponse:
    """The rubric editor, with the offers that the lead ticked filled in."""
    found = or_404(find_rubric, member.project, rubric)
    start = found.spec.as_data()
    start["examples"] = start.get("examples", []) + [
        {"case": offer["case"], "band": offer["band"], "why": offer["why"]}
        for offer in causes.offered_examples(found, member.user)
        if str(offer["dispute"]) in request.GET.getlist("dispute")
    ]
    return edit_from(request, member, start, str(found))


@member_page
def feedback(request: HttpRequest, member: Member) -> HttpResponse:
    differing = "differing" in request.GET
    labels, pager = paged(request, settled_labels(member, differing=differing))
    rows: list[dict[str, Any]] = [
        {**row, "words": opening_words(row["case"], list(FIELDS))}
        for row in describe_feedback(labels)
    ]
    for place, row in enumerate(rows):
        if request.GET.get("read") == str(place):  # the others load when they are opened
            row["sections"] = sections(row["case"])
    context = {"rows": rows, "pager": pager, "differing": differing}
    return page(request, member, "adjudication/feedback.html", context)
