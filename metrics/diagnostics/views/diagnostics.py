"""Stability, bias, pairs and comparison. Cases are listed only on request.

A lead who has seen a case's score can no longer label that case blind.
"""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.cache import patch_vary_headers

from accounts.models import Member
from exchange.importing.pairs import import_pairs
from exchange.tables.source import Source
from goldsmith_core.web.pages import cleaned, paged, posted, refusals_on
from metrics.calibration.examples import expose_to_examples
from metrics.calibration.scores.showing import Row, revealed
from metrics.diagnostics import comparison, pairs, probes
from metrics.diagnostics.length import length_report
from metrics.diagnostics.stability import send_unstable_to_round, stability
from metrics.judge.describing import diff
from metrics.judge.judges import find_judge
from metrics.judge.models import Judge
from metrics.judge.views.forms import CostLimitForm, PairsForm, UnstableRoundForm, view_of
from metrics.judge.views.frame import framed, judge_page, planned, to_run

Part = dict[str, Any]  # a template's context, with the line of `finding`


@judge_page
def diagnostics(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    """A line for each part. Only the `part` in the query has its detail, and takes a POST."""
    opened, is_fetched = view_of(request)["part"], "HX-Request" in request.headers
    parts = []
    for name, (title, read) in PARTS.items():
        if is_fetched and opened not in ("", name):
            continue
        part = read(request, member, judge, name == opened)
        if isinstance(part, HttpResponse):
            return part
        parts.append(part | {"name": name, "title": title, "template": f"judges/{name}.html"})
    detail = next((part for part in parts if part["name"] == opened), {})
    context = {"checks": parts, "opened": opened, "as_links": is_fetched and not opened}
    response = framed(request, member, judge, "diagnostics", detail | context)
    patch_vary_headers(response, ["HX-Request"])
    return response


def _stability(
    request: HttpRequest, member: Member, judge: Judge, is_open: bool
) -> Part | HttpResponse:
    threshold, form = view_of(request)["threshold"], UnstableRoundForm(posted(request))
    if is_open and form.is_valid():
        with refusals_on(form):
            how = form.cleaned_data
            opened = send_unstable_to_round(judge, member.user, threshold=threshold, **how)
            messages.success(request, opened["summary"])
            return redirect("round", member.project.slug, opened["round"])
    report, rows = stability(judge, threshold)
    part: Part = {"finding": report["summary"], "report": report, "form": form}
    if is_open:
        part |= _listed(request, rows, lambda some: revealed(member, judge, some))
    return part


def _bias(request: HttpRequest, member: Member, judge: Judge, is_open: bool) -> Part | HttpResponse:
    view, form = view_of(request), CostLimitForm(posted(request))
    if is_open and form.is_valid():
        with refusals_on(form):
            how = form.cleaned_data | {"sample": view["sample"]}
            return to_run(probes.start_probes(judge, member.user, **how))
    report = probes.probe_report(judge, view["threshold"])
    part: Part = {"finding": report["summary"], "report": report, "form": form}
    if is_open:
        part |= {"length": length_report(judge), "sample": view["sample"]}
        part |= planned(lambda: probes.plan_probes(judge, view["sample"]))
    return part


def _pairs(
    request: HttpRequest, member: Member, judge: Judge, is_open: bool
) -> Part | HttpResponse:
    if is_open and request.POST.get("action") == "run":
        return to_run(pairs.start_pairs(judge, member.user, **cleaned(CostLimitForm(request.POST))))
    upload = PairsForm(posted(request), request.FILES or None)
    if is_open and upload.is_valid():
        with refusals_on(upload):
            file = upload.cleaned_data["file"]
            done = import_pairs(judge.rubric, Source(file.file, file.name), member.user)
            counts = f"Pairs: {done.added:,} added, {done.unchanged:,} unchanged."
            messages.success(request, " ".join([counts, *done.notices]))
            return redirect(f"{request.path}?part=pairs")
    report, rows = pairs.pair_report(judge, view_of(request)["threshold"])
    part: Part = {"finding": report["summary"], "report": report, "upload": upload}
    if is_open:
        part["rows"], part["pager"] = paged(request, rows)
        part |= planned(lambda: pairs.plan_pairs(judge)) | {"form": CostLimitForm()}
    return part


def _compare(request: HttpRequest, member: Member, judge: Judge, is_open: bool) -> Part:
    view = view_of(request)
    others = member.project.judges.filter(rubric__slug=judge.rubric.slug).exclude(pk=judge.pk)
    names = [
        str(other)
        for other in others.order_by("slug", "version")
        if not other.is_proposal or str(other) == view["against"]
    ]
    if not names:
        return {"finding": "There is no other judge or version to compare it with."}
    before = f"{judge.slug}@{judge.version - 1}"
    old = find_judge(member.project, view["against"] or (before if before in names else names[-1]))
    report, rows = comparison.compare(judge, old, view["threshold"])
    part: Part = {"finding": comparison.finding(report), "report": report, "others": names}
    if is_open:
        expose_to_examples(member, old, judge)
        part["diff"] = diff(old, judge) if old.written and judge.written else None
        part["threshold"] = view["threshold"]
        part |= _listed(
            request, rows, lambda some: comparison.revealed_to(member, judge, old, some)
        )
    return part


PARTS = {
    "stability": ("Stability: does it give the same verdict twice?", _stability),
    "bias": ("Bias: do padding or formatting move its score?", _bias),
    "pairs": ("Pairs: does it notice the one thing that matters?", _pairs),
    "compare": ("Compare: is another judge or version better?", _compare),
}


def _listed(
    request: HttpRequest, rows: list[Row], show: Callable[[list[Row]], list[Row]]
) -> dict[str, object]:
    if not view_of(request)["cases"]:
        return {"listable": len(rows)}
    some, pager = paged(request, rows)
    return {"rows": show(some), "pager": pager}
