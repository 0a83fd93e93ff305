"""Writing a judge, in a form or as YAML."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from accounts.models import Member, Project
from accounts.pages import lead_page, page, posted, refusals_on
from accounts.refusals import Refused
from labeling.rubrics import latest_rubrics
from metrics.judge import errands
from metrics.judge.judges import add_judge, judge_or_404
from metrics.judge.lint import lint_cases
from metrics.judge.models import Errand, Policy
from metrics.judge.versions import check_judge
from metrics.workbench.forms import GEvalForm, YamlForm

IN_THE_FORM = {"id", "rubric", "policy", "criteria", "steps", "strict", "vetoes"}


@lead_page
def edit(
    request: HttpRequest,
    member: Member,
    judge: str = "",
    number: int | None = None,
    as_yaml: bool = False,
) -> HttpResponse:
    """A new judge, the next version of `judge`, or the draft that errand `number` brought."""
    written = _start(member.project, judge, number)
    as_yaml = as_yaml or not IN_THE_FORM.issuperset(written)
    form = (YamlForm if as_yaml else GEvalForm)(posted(request), member.project, written)
    context: dict[str, Any] = {"form": form, "as_yaml": as_yaml, "judge": judge}
    action = request.POST.get("action")
    if form.is_valid():
        with refusals_on(form):
            spec = form.spec(drafting=action == "draft")
            if action == "draft":
                errand = errands.ask_for_steps(member.project, spec)
                return redirect("judge-errand", member.project.slug, errand.number)
            if action == "check":
                context["checked"] = check_judge(member.project, spec)
            else:
                # A new judge's criteria are only a suggestion until steps are drafted from them.
                criteria = written.get("criteria", "") if number else ""
                added = add_judge(member.project, spec, member.user, criteria=criteria)
                messages.success(request, f"Locked as {added}.")
                for finding in lint_cases(added.spec, added.rubric):
                    messages.warning(request, finding.message)
                return redirect("judge", member.project.slug, str(added))
    return page(request, member, "judges/editor.html", context | {"drafted": number is not None})


def _start(project: Project, reference: str, number: int | None) -> dict[str, Any]:
    if number is not None:
        errand = get_object_or_404(project.errands, number=number, kind=Errand.Kind.DRAFT)
        return errand.asked | (
            {"steps": errand.answer["steps"]} if "steps" in errand.answer else {}
        )
    if reference:
        judge = judge_or_404(project, reference)
        if not judge.written:
            raise Refused(f"{judge} holds imported scores, so there is nothing to edit.")
        return judge.written | ({"criteria": judge.criteria} if judge.criteria else {})
    if not (rubrics := latest_rubrics(project)):
        raise Refused("A judge works from a rubric. Write one first.")
    rubric, policy = rubrics[0], Policy.objects.order_by("name").first()
    ignored = f" Ignore {', '.join(rubric.spec.excludes)}." if rubric.spec.excludes else ""
    return {
        "id": f"{rubric.slug[:54]}-geval",
        "rubric": str(rubric),
        "policy": policy.name if policy else "",
        "criteria": rubric.spec.question + ignored,
    }
