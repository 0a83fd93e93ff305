"""Writing a judge, in a form or as YAML."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.models import Member, Project
from accounts.pages import lead_page, page
from goldsmith_core.errors import Refused
from goldsmith_core.web.pages import cleaned, or_404, posted, refusals_on
from goldsmith_core.web.versions import in_words
from labeling.models.cases import Split
from labeling.rubrics.versions import find_rubric, latest_rubrics
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.examples import expose_to_examples
from metrics.calibration.scored_gold import scored_gold_of
from metrics.calibration.scores.run_plans import scope_for
from metrics.judge.describing import diff, name_judge
from metrics.judge.judges import (
    add_judge,
    check_judge,
    find_judge,
    first_judge,
    latest_judge,
    policy_or_only,
)
from metrics.judge.lint import lint_cases
from metrics.judge.models import Judge, Policy
from metrics.judge.spec import JudgeSpec
from metrics.judge.views.forms import (
    FirstJudgeForm,
    GEvalForm,
    JudgeYamlForm,
    suggested_for,
    view_of,
)
from metrics.judge.views.frame import to_a_try
from metrics.judge.views.prompt_form import PromptForm
from metrics.report.errors import error_cases
from metrics.report.views.case_cards import error_cards
from metrics.runs.jobs import sending
from metrics.runs.models import JudgeJob
from metrics.runs.runs import cases_in

IN_THE_FORM = {"id", "rubric", "policy", "criteria", "steps", "strict", "vetoes", "examples"}


@lead_page
def edit(
    request: HttpRequest,
    member: Member,
    judge: str = "",
    number: int | None = None,
    as_yaml: bool = False,
) -> HttpResponse:
    """A new judge, the next version of `judge`, or the draft that job `number` brought."""
    project, action = member.project, request.POST.get("action")
    is_prompt = request.POST.get("kind", request.GET.get("kind")) == "prompt"
    written = _start(project, judge, number, as_yaml, is_prompt, request.GET.get("rubric", ""))
    if judge or number is not None:
        is_prompt = "prompt" in written
    if number is not None:  # a draft remembers the version and the error that it began from
        judge = request.GET.get("judge", "")
    kind = PromptForm if is_prompt else GEvalForm
    as_yaml |= not (PromptForm.can_hold(written) if is_prompt else IN_THE_FORM.issuperset(written))
    if as_yaml and action == "use-yaml":
        form: JudgeYamlForm | GEvalForm | PromptForm = JudgeYamlForm(None, project, written)
        form.initial["yaml"] = kind(request.POST, project, written).as_yaml()
    else:
        form = (JudgeYamlForm if as_yaml else kind)(posted(request), project, written)
    context: dict[str, object] = {"form": form, "as_yaml": as_yaml, "judge": judge}
    context |= {"is_prompt": is_prompt and not as_yaml, "has_model": Policy.objects.exists()}
    context["rubrics"] = [rubric.spec for rubric in latest_rubrics(project)]
    if form.is_valid():
        with refusals_on(form):
            spec = form.spec(drafting=action == "draft")
            _refuse_another_rubrics_id(project, spec)
            if action == "draft":
                job = sending.ask_for_steps(project, spec, form.typed_steps())
                query = request.GET.dict() | ({"judge": judge} if judge else {})
                return redirect(reverse("judge-job", args=[project.slug, job.number], query=query))
            if action != "check":
                _refuse_an_unseen_version(project, spec, request.POST.get("latest", ""))
                # A new judge's criteria are only a suggestion until steps are drafted from them.
                drafted = _has_drafted(project, number)
                added = _save(request, member, spec, written["criteria"] if drafted else "")
                if action == "try":
                    return to_a_try(request, member, added)
                return redirect("judge", project.slug, str(added))
            context["checked"] = check_judge(project, spec)
    context |= {"from_job": number is not None, "drafted": _has_drafted(project, number)}
    if judge:
        context |= _to_learn_from(request, member, or_404(find_judge, project, judge))
    return page(request, member, "judges/editor.html", context)


@lead_page
@require_POST
def make_first(request: HttpRequest, member: Member) -> HttpResponse:
    given = cleaned(FirstJudgeForm(request.POST))
    rubric, policy = find_rubric(member.project, given["rubric"]), policy_or_only(given["policy"])
    judge = first_judge(rubric, policy, member.user)
    messages.success(request, f"Made {in_words(judge)}. Run it to see how it does.")
    return redirect("judge", member.project.slug, str(judge))


def _has_drafted(project: Project, number: int | None) -> bool:
    return number is not None and "steps" in project.judge_jobs.get(number=number).answer


def _refuse_another_rubrics_id(project: Project, spec: JudgeSpec) -> None:
    previous = latest_judge(project, spec.id)
    if previous and previous.rubric.slug != find_rubric(project, spec.rubric).slug:
        raise Refused(
            f"{spec.id} is a judge of the rubric {previous.rubric.slug}. Give this one another id."
        )


def _refuse_an_unseen_version(project: Project, spec: JudgeSpec, seen: str) -> None:
    latest = latest_judge(project, spec.id)
    if latest and seen.partition("@")[0] == spec.id and seen != str(latest):
        raise Refused(
            f"Version {latest.version} was saved while you were writing. Save again to replace it."
        )


def _save(request: HttpRequest, member: Member, spec: JudgeSpec, criteria: str) -> Judge:
    previous = latest_judge(member.project, spec.id)
    added = add_judge(member.project, spec, member.user, criteria=criteria)
    if added == previous:
        messages.warning(request, f"Nothing differs from {in_words(added)}, so it stays.")
    else:
        messages.success(request, f"Locked as {in_words(added)}.")
    for finding in lint_cases(added.spec, added.rubric):
        messages.warning(request, finding["message"])
    return added


def _to_learn_from(request: HttpRequest, member: Member, judge: Judge) -> dict[str, object]:
    """How many cases a try would take, and the error that the lead came from."""
    expose_to_examples(member, judge)
    latest = latest_judge(member.project, judge.spec.id) or judge
    context: dict[str, object] = {"latest": name_judge(latest)}
    proposed_from = member.project.improvements.filter(proposal=judge, judge=latest)
    if latest.written != judge.written and not proposed_from.exists():
        expose_to_examples(member, latest)
        context["dropped"] = diff(latest, judge)
    with suppress(Refused):
        scope = scope_for(judge, split=Split.TUNE, labelled=True)
        context["labelled"] = cases_in(member.project, scope).count()
    if asked := request.GET.get("case"):
        scored_gold, threshold = (
            scored_gold_of(judge),
            threshold_of(judge, view_of(request)["threshold"]),
        )
        wrong = error_cases(scored_gold, threshold)
        context["errors"] = error_cards(scored_gold, member, [c for c in wrong if str(c) == asked])
    return context


def _start(
    project: Project,
    reference: str,
    number: int | None,
    as_yaml: bool,
    is_prompt: bool,
    chosen_rubric: str,
) -> dict[str, Any]:
    if number is not None:
        job = get_object_or_404(project.judge_jobs, number=number, kind=JudgeJob.Kind.DRAFT)
        return job.asked | ({"steps": job.answer["steps"]} if "steps" in job.answer else {})
    if reference:
        judge = or_404(find_judge, project, reference)
        if not judge.written:
            raise Refused(f"{judge} holds imported scores, so there is nothing to edit.")
        return judge.written | ({"criteria": judge.criteria} if judge.criteria else {})
    if not (rubrics := latest_rubrics(project)):
        raise Refused("A judge needs a rubric. Write one first.")
    rubric = or_404(find_rubric, project, chosen_rubric) if chosen_rubric else rubrics[0]
    policy = Policy.objects.order_by("name").first()
    chosen = {"rubric": str(rubric), "policy": policy.name if policy else ""}
    # A suggestion would stay when another rubric is chosen.
    if is_prompt or (len(rubrics) > 1 and not as_yaml):
        return chosen
    return {"id": ""} | chosen | suggested_for(rubric)
