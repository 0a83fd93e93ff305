"""Stability, bias, pairs and comparison. Cases are listed only on request.

A lead who has seen a case's score can no longer label that case blind.
"""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Member
from goldsmith_core.tables.source import Source
from goldsmith_core.web.pages import cleaned, paged, posted, refusals_on
from metrics.calibration.examples import expose_to_examples
from metrics.calibration.scores.showing import Row, revealed
from metrics.diagnostics import comparison, pairs, probes
from metrics.diagnostics.length import length_report
from metrics.diagnostics.pairs import import_pairs
from metrics.diagnostics.stability import send_unstable_to_round, stability
from metrics.judge.describing import diff
from metrics.judge.judges import find_judge
from metrics.judge.models import Judge
from metrics.views.judges.forms import CostLimitForm, PairsForm, UnstableRoundForm, view_of
from metrics.views.judges.frame import framed, judge_page, planned, to_run


@judge_page
def show_stability(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    threshold, form = view_of(request)["threshold"], UnstableRoundForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            how = form.cleaned_data
            opened = send_unstable_to_round(judge, member.user, threshold=threshold, **how)
            messages.success(request, opened["summary"])
            return redirect("round", member.project.slug, opened["round"])
    report, rows = stability(judge, threshold)
    listed = _listed(request, rows, lambda some: revealed(member, judge, some))
    return framed(request, member, judge, "stability", {"report": report, "form": form} | listed)


@judge_page
def show_bias(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    view, form = view_of(request), CostLimitForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            how = form.cleaned_data | {"sample": view["sample"]}
            return to_run(probes.start_probes(judge, member.user, **how))
    context = {
        "report": probes.probe_report(judge, view["threshold"]),
        "length": length_report(judge),
        "sample": view["sample"],
        "form": form,
    }
    plan = planned(lambda: probes.plan_probes(judge, view["sample"]))
    return framed(request, member, judge, "bias", context | plan)


@judge_page
def show_pairs(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    if request.POST.get("action") == "run":
        return to_run(pairs.start_pairs(judge, member.user, **cleaned(CostLimitForm(request.POST))))
    upload = PairsForm(posted(request), request.FILES or None)
    if upload.is_valid():
        with refusals_on(upload):
            file = upload.cleaned_data["file"]
            done = import_pairs(judge.rubric, Source(file.file, file.name), member.user)
            counts = f"Pairs: {done.added:,} added, {done.unchanged:,} unchanged."
            messages.success(request, " ".join([counts, *done.notices]))
            return redirect(request.path)
    report, rows = pairs.pair_report(judge, view_of(request)["threshold"])
    rows, pager = paged(request, rows)
    context = {"report": report, "rows": rows, "pager": pager, "upload": upload}
    plan = planned(lambda: pairs.plan_pairs(judge)) | {"form": CostLimitForm()}
    return framed(request, member, judge, "pairs", context | plan)


@judge_page
def show_comparison(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    view = view_of(request)
    others = member.project.judges.filter(rubric__slug=judge.rubric.slug).exclude(pk=judge.pk)
    names = [str(other) for other in others.order_by("slug", "version")]
    before = f"{judge.slug}@{judge.version - 1}"
    context: dict[str, object] = {"others": names}
    if names:
        old = find_judge(
            member.project, view["against"] or (before if before in names else names[-1])
        )
        context["report"], rows = comparison.compare(judge, old, view["threshold"])
        expose_to_examples(member, old, judge)
        context["diff"] = diff(old, judge) if old.written and judge.written else None
        context |= _listed(
            request, rows, lambda some: comparison.revealed_to(member, judge, old, some)
        )
    return framed(request, member, judge, "compare", context | {"threshold": view["threshold"]})


def _listed(
    request: HttpRequest, rows: list[Row], show: Callable[[list[Row]], list[Row]]
) -> dict[str, object]:
    if not view_of(request)["cases"]:
        return {"listable": len(rows)}
    some, pager = paged(request, rows)
    return {"rows": show(some), "pager": pager}
