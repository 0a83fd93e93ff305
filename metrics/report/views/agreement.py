"""The page on how well the reviewers agree with each other."""

from django.http import HttpRequest, HttpResponse

from accounts.models import Member
from accounts.pages import lead_page, page
from goldsmith_core.web.pages import or_404
from labeling.rubrics.versions import find_rubric
from metrics.agreement.report_types import PairAgreement
from metrics.report.reviewers.agreement import agreement_report
from metrics.stats.figures import plain


@lead_page
def agreement(request: HttpRequest, member: Member) -> HttpResponse:
    rubrics = list(member.project.rubrics.order_by("slug", "-version"))
    if not rubrics:
        return page(request, member, "agreement/index.html", {})
    rubric = or_404(find_rubric, member.project, request.GET.get("rubric") or str(rubrics[0]))
    report = agreement_report(rubric)
    context = {
        "report": plain(report),
        "rubric_name": rubric.spec.name,
        "rubrics": list(map(str, rubrics)),
        "matrix": _matrix(report["humans"]["pairs"]),
    }
    return page(request, member, "agreement/index.html", context)


def _matrix(pairs: list[PairAgreement]) -> dict[str, object]:
    """Under the diagonal, a cell for each pair of reviewers."""
    cells = {tuple(pair["reviewers"]): pair for pair in pairs}
    names = sorted({name for pair in cells for name in pair})
    rows = [
        {"name": name, "cells": [cells.get((other, name)) for other in names[:-1]]}
        for name in names[1:]
    ]
    return {"columns": names[:-1], "rows": rows}
