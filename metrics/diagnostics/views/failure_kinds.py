"""The notes on bad `tune` answers in one list, to sort into kinds of failure."""

import re

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts.models import Member
from accounts.pages import lead_page, page
from adjudication import queue
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from goldsmith_core.web.pages import cleaned, or_404, paged
from labeling import tallies
from labeling.models.rubrics import Rubric
from labeling.rounds.starting import start_labelling, unfinished_rounds
from labeling.rubrics.versions import find_rubric
from labeling.rubrics.views import edit_from
from metrics.calibration.gold_set import gold_set_for
from metrics.diagnostics import failure_kinds
from metrics.judge.judges import first_judge, latest_judges, policy_or_only
from metrics.judge.models import Policy


class KindQueryForm(forms.Form):
    kind = forms.CharField(required=False)
    untagged = forms.BooleanField(required=False)


class CriterionForm(forms.Form):
    kind = forms.CharField()
    action = forms.CharField(required=False)
    policy = forms.CharField(required=False)


class MergeForm(forms.Form):
    kind = forms.CharField()
    into = forms.CharField()


@lead_page
def failures(request: HttpRequest, member: Member, rubric: str) -> HttpResponse:
    gold_set = gold_set_for(or_404(find_rubric, member.project, rubric))
    asked, typed, refusal = cleaned(KindQueryForm(request.GET)), _typed_kinds(request), ""
    try:
        if request.POST.get("action") == "merge":
            given = cleaned(MergeForm(request.POST))
            failure_kinds.merge(gold_set.rubric, given["kind"], given["into"], member.user)
            messages.success(request, f"“{given['kind']}” is now “{given['into']}”.")
            return redirect(request.path)
        if request.method == "POST":
            failure_kinds.tag(gold_set, {pk: t.split(",") for pk, t in typed.items()}, member.user)
            messages.success(request, f"Saved the kinds of {counted(len(typed), 'case')}.")
            if turn_to := request.POST.get("page"):
                query = request.GET.copy()
                # Answers that now have a kind leave a filtered list, and the next ones move up.
                if not (typed and (asked["kind"] or asked["untagged"])):
                    query["page"] = turn_to
                return redirect(f"{request.path}?{query.urlencode()}")
            # Not to a list of one kind, since that kind may be gone now.
            return redirect(request.path if asked["kind"] else request.get_full_path())
    except Refused as error:
        refusal = str(error)
    ids, pager = paged(request, failure_kinds.bad_cases(gold_set, **asked))
    rows = [
        {**row, "saved": (saved := ", ".join(row["kinds"])), "typed": typed.get(row["id"], saved)}
        for row in failure_kinds.describe_bad_cases(gold_set, member, ids)
    ]
    context: dict[str, object] = {
        "rubric": str(gold_set.rubric),
        "name": gold_set.rubric.slug,
        "report": (report := failure_kinds.kinds_report(gold_set)),
        "kinds": _with_criteria(gold_set.rubric, report["kinds"]),
        "policies": list(Policy.objects.order_by("name").values_list("name", flat=True)),
        "judges": [
            each.slug
            for each in latest_judges(member.project)
            if each.rubric.slug == gold_set.rubric.slug
        ],
        "rows": rows,
        "pager": pager,
        "refusal": refusal,
    }
    return page(request, member, "calibration/failures.html", context | asked)


def _with_criteria(rubric: Rubric, kinds: list[failure_kinds.KindCount]) -> list[dict[str, object]]:
    criteria, totals = failure_kinds.criteria_by_kind(rubric), tallies.read(rubric.project_id)
    judges = {judge.rubric.slug: judge.slug for judge in latest_judges(rubric.project)}
    rows: list[dict[str, object]] = []
    for kind in kinds:
        rows.append({**kind})
        if own := criteria.get(kind["name"].casefold()):
            labelled = queue.counts_under(own, totals)["complete"]
            rows[-1] |= {"criterion": own.slug, "labelled": labelled, "judge": judges.get(own.slug)}
    return rows


@require_POST
@lead_page
def criterion_from_kind(request: HttpRequest, member: Member, rubric: str) -> HttpResponse:
    """Make the kind a criterion, and then its first judge or its round."""
    project, given = member.project, cleaned(CriterionForm(request.POST))
    gold_set = gold_set_for(or_404(find_rubric, project, rubric))
    made = failure_kinds.make_criterion(gold_set, member, given["kind"])
    name = f"“{made.spec.name}”"
    if given["action"] == "label":
        if not unfinished_rounds(project).filter(rubrics__slug=made.slug).exists():
            case = failure_kinds.find_kind(gold_set.rubric, given["kind"]).cases.first()
            if not start_labelling(project, [made], case.batch.name if case else None, member.user):
                raise Refused(f"No answer is left to label for {name}. Import more.")
        if unfinished_rounds(project).exclude(rubrics__slug=made.slug).exists():
            messages.warning(request, f"{name} comes after the answers that were waiting already.")
        return redirect("desk", project.slug)
    if given["action"] == "judge":
        judge = first_judge(made, policy_or_only(given["policy"]), member.user)
        said = f"Made the judge {judge.slug}. Only labels for {name} can show how good it is."
    else:
        said = (
            f"{name} is a criterion now. It needs labels of its own: those that you have say "
            "whether an answer is bad, and not whether it has this failure."
        )
    messages.success(request, said)
    return redirect("failures", project.slug, rubric)


@lead_page
def rubric_from_kind(request: HttpRequest, member: Member, rubric: str) -> HttpResponse:
    """Without `kind` in the query, it starts from the commonest."""
    gold_set = gold_set_for(or_404(find_rubric, member.project, rubric))
    kinds = [each["name"] for each in failure_kinds.kinds_report(gold_set)["kinds"]]
    name = cleaned(KindQueryForm(request.GET))["kind"] or next(iter(kinds), "")
    draft = or_404(failure_kinds.rubric_from, gold_set, member, name)
    return edit_from(request, member, draft.as_data(), None)


def _typed_kinds(request: HttpRequest) -> dict[int, str]:
    """Only the rows that were changed, so that two leads do not undo each other's work."""
    return {
        int(found[1]): text
        for name, text in request.POST.dict().items()
        if (found := re.fullmatch(r"kinds-([0-9]{1,18})", name))
        and text != request.POST.get(f"saved-{found[1]}", "")
    }
