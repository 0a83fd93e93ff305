"""The agreement page."""

from itertools import chain

from django.http import Http404, HttpRequest, HttpResponse

from accounts.models import Member
from accounts.pages import lead_page, page
from goldsmith_core.web.pages import or_404
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import find_rubric
from metrics.agreement.report_types import PairAgreement
from metrics.calibration.tune.agreement import agreement_report, scored_gold_under
from metrics.calibration.tune.errors import false_passes
from metrics.judge.judges import find_judge, judges_under
from metrics.judge.models import Judge
from metrics.runs.scores import stored
from metrics.stats.figures import plain
from metrics.views.calibration.forms import asked_threshold
from metrics.views.case_cards import error_cards, threshold_panel

FALSE_PASSES_SHOWN = 5


@lead_page
def agreement(request: HttpRequest, member: Member) -> HttpResponse:
    rubrics = list(member.project.rubrics.order_by("slug", "-version"))
    if not rubrics:
        return page(request, member, "agreement/index.html", {})
    rubric, judge = _chosen(request, member, rubrics[0])
    scored_gold = scored_gold_under(rubric, judge) if judge else None
    report = agreement_report(rubric, scored_gold, threshold=asked_threshold(request.GET))
    context: dict[str, object] = {
        "report": plain(report),
        "rubric_name": rubric.spec.name,
        "rubrics": list(map(str, rubrics)),
        "judges": list(map(str, judges_under(rubric))),
        "matrix": _matrix(report["humans"]["pairs"]),
    }
    if scored_gold and (figures := report["judge"]):
        wrong, table = false_passes(scored_gold, figures["threshold"]), figures["band_confusion"]
        band_rows = zip(table["bands"], table["counts"], strict=True)
        context |= {
            "panel": threshold_panel(plain(figures)),
            "band_rows": [{"band": band, "counts": counts} for band, counts in band_rows],
            "errors": error_cards(scored_gold, member, wrong[:FALSE_PASSES_SHOWN]),
        }
    return page(request, member, "agreement/index.html", context)


def _chosen(request: HttpRequest, member: Member, first: Rubric) -> tuple[Rubric, Judge | None]:
    """The rubric and judge in the address. Either one suggests the other: a rubric, its newest
    judge that has scores."""
    project, asked = member.project, request.GET
    judge = or_404(find_judge, project, asked["judge"]) if asked.get("judge") else None
    rubric = judge.rubric if judge else first
    if asked.get("rubric"):
        rubric = or_404(find_rubric, project, asked["rubric"])
    if judge and judge.rubric.labels_version_id != rubric.labels_version_id:
        raise Http404
    judges = [judge] if judge else [each for each in judges_under(rubric) if not each.is_proposal]
    with_scores = (each for each in judges if stored(each).exists())
    return rubric, next(chain(with_scores, judges), None)


def _matrix(pairs: list[PairAgreement]) -> dict[str, object]:
    """Under the diagonal, a cell for each pair of reviewers."""
    cells = {tuple(pair["reviewers"]): pair for pair in pairs}
    names = sorted({name for pair in cells for name in pair})
    rows = [
        {"name": name, "cells": [cells.get((other, name)) for other in names[:-1]]}
        for name in names[1:]
    ]
    return {"columns": names[:-1], "rows": rows}
