from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator
from django.views.decorators.http import require_safe

from accounts.models import Member, Project
from accounts.pages import lead_page, page
from adjudication.models import Cause
from goldsmith_core.errors import Refused
from labeling import tallies
from labeling.cases.browse.listing import (
    CaseListRow,
    CaseQuerySerializer,
    filters_of,
    listed,
    one_case,
)
from labeling.cases.browse.search import PAGE_SIZE, common_slices, find
from labeling.cases.browse.states import STATES, CaseState
from labeling.cases.display import sections
from labeling.models.cases import Split
from labeling.rubrics.versions import distinct_versions

TONES = {"gold": "good", "disputed": "bad", "question": "warn"}
SLICES_IN_A_ROW = 4


@lead_page
@require_safe
def cases(request: HttpRequest, member: Member) -> HttpResponse:
    project, reader = member.project, CaseQuerySerializer(data=request.GET)
    if not reader.is_valid():
        raise Refused(f"The cases cannot be filtered by that {next(iter(reader.errors))}.")
    query = reader.validated_data
    filters = filters_of(project, query)
    filtered = any(value for name, value in query.items() if name not in ("rubric", "cursor"))
    rows_only = "HX-Request" in request.headers
    count = filtered and not rows_only and not query["cursor"]
    found, cursor, matches = find(project, filters, query["cursor"], count=count)
    context: dict[str, object] = {
        "rows": [_row(case) for case in listed(found, filters, member)],
        "cursor": cursor,
        "unfinished": len(found) < PAGE_SIZE,
        "query": query,
    }
    if rows_only:
        return page(request, member, "browse/rows.html", context)
    if filtered and query["cursor"]:  # a later page still shows the count from the start
        matches = find(project, filters, count=True).matches
    context |= {
        "matches": matches,
        "total": tallies.read(project.pk)[tallies.CASES],
        "filtered": filtered or query["cursor"],
        "menus": _menus(project, query | {"rubric": str(filters.rubric or "")}),
        "rubric": str(filters.rubric or ""),
        "named": project.cases.filter(key=query["q"]).values_list("pk", flat=True).first(),
    }
    return page(request, member, "browse/cases.html", context)


@lead_page
@require_safe
def case(request: HttpRequest, member: Member, case: int) -> HttpResponse:
    about = one_case(member, case)
    context = {
        "case": about,
        "slices": list(about["slices"].items()),
        "sections": sections(about["content"]),
        "rubrics": [{**state, **_badge(state)} for state in about["rubrics"]],
    }
    return page(request, member, "browse/case.html", context)


def _row(case: CaseListRow) -> dict[str, object]:
    content = case["content"]
    said = [turn["content"] for turn in content.get("turns", [])] or [""]
    asked, answered = content.get("input", said[0]), content.get("actual_output", said[-1])
    slices = [pair for pair in case["slices"].items() if len(pair[1]) <= 80]
    return {
        **case,
        **_badge(case),
        "asked": Truncator(asked[:400]).chars(140),
        "answered": Truncator(answered[:400]).chars(140),
        "slices": slices[:SLICES_IN_A_ROW],
    }


def _badge(state: CaseState) -> dict[str, str]:
    return {"words": STATES[state["state"]], "tone": TONES.get(state["state"], "")}


def _menus(project: Project, query: dict[str, Any]) -> list[dict[str, object]]:
    pairs = [f"{name}={v}" for name, values in common_slices(project).items() for v in values]
    batches = project.batches.exclude(name="").order_by("name").values_list("name", flat=True)
    rubrics = {str(r): f"{r.spec.name}, version {r.version}" for r in distinct_versions(project)}
    options = {
        "slice": {pair: pair.replace("=", ": ", 1) for pair in [*pairs, *query["slice"]]},
        "rubric": rubrics if len(rubrics) > 1 else {},
        "state": STATES,
        "cause": {cause: cause.capitalize() for cause in Cause.values},
        "split": {split: split.capitalize() for split in Split.values},
        "batch": {name: name for name in batches},
    }
    chosen = query | {"slice": next(iter(query["slice"]), "")}
    return [
        {"name": name, "options": list(choices.items()), "chosen": chosen[name]}
        for name, choices in options.items()
        if choices
    ]
