"""The list of judges, one judge's definition, and its scores."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from accounts.models import Member
from accounts.pages import lead_page, page
from goldsmith_core.web.pages import paged
from labeling.cases.display import sections
from labeling.rubrics.versions import latest_rubrics
from metrics.calibration.examples import expose_to_examples
from metrics.calibration.scores import decisions
from metrics.judge import describing
from metrics.judge.judges import latest_judges
from metrics.judge.lint import lint_steps
from metrics.judge.models import Judge, Policy
from metrics.judge.policies import HOW_TO_ADD, describe_policy
from metrics.judge.views.frame import framed, judge_page
from metrics.runs import workers
from metrics.runs.progress import count_run


@lead_page
def judge_list(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    judges = latest_judges(project)
    listed = project.runs.filter(judge__slug__in=[judge.slug for judge in judges])  # no proposals
    runs, pager = paged(request, listed.select_related("judge").order_by("-number"))
    judged = set(project.judges.exclude(policy=None).values_list("rubric__slug", flat=True))
    context = {
        "judges": [describing.name_judge(judge) for judge in judges],
        "waiting": list(project.pending_judges.values_list("slug", flat=True)),
        "policies": [describe_policy(policy) for policy in Policy.objects.order_by("name")],
        "how_to_add": HOW_TO_ADD,
        "has_rubric": project.rubrics.exists(),
        "unjudged": [str(r) for r in latest_rubrics(project) if r.slug not in judged],
        "no_worker": workers.notice(),
        "runs": [count_run(run) for run in runs],
        "pager": pager,
    }
    return page(request, member, "judges/list.html", context)


@judge_page
def one_judge(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    versions = list(member.project.judges.filter(slug=judge.slug).order_by("version"))
    runs = judge.runs.select_related("judge").order_by("-number")[:10]
    own_steps = judge.spec.steps if judge.built else []
    proposing = member.project.improvements.filter(proposal=judge).order_by("number")
    expose_to_examples(member, *versions[max(judge.version - 2, 0) : judge.version])
    context = {
        "about": describing.describe_judge(judge),
        "coverage": decisions.coverage(judge),
        "lint": [f["message"] for f in lint_steps(judge.spec, judge.rubric.spec)]
        if judge.built
        else [],
        "proposed_by": proposing.values_list("number", flat=True).last(),
        "steps": own_steps,
        "briefing": judge.built.get("steps", [])[len(own_steps) :],
        "vetoes": [str(veto) for veto in judge.spec.vetoes] if judge.built else [],
        "versions": [str(version) for version in versions],
        "diff": describing.diff(versions[judge.version - 2], judge) if judge.version > 1 else None,
        "runs": [count_run(run) for run in runs],
    }
    return framed(request, member, judge, "judge", context)


@judge_page
def scores(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    context: dict[str, object] = {"coverage": decisions.coverage(judge)}
    if "cases" in request.GET:
        rows, pager = paged(request, decisions.open_decisions(judge))
        context |= {"rows": decisions.with_reasons(member, judge, rows), "pager": pager}
    return framed(request, member, judge, "scores", context)


@judge_page
def one_case(request: HttpRequest, member: Member, judge: Judge, case: int) -> HttpResponse:
    found = get_object_or_404(member.project.cases, pk=case)
    shown = sections(found.content, judge.rubric.spec.fields)
    context = {**decisions.decisions_on(member, judge, found), "sections": shown}
    has_prompt = bool(judge.built) and judge.kind != Judge.Kind.FUNCTION
    return framed(request, member, judge, "case", context | {"has_prompt": has_prompt})
