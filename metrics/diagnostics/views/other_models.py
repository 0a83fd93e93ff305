"""The page that tries a judge on several models."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Member
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from goldsmith_core.web.pages import posted, refusals_on
from metrics.calibration.scores.run_plans import RunPlan, plan
from metrics.diagnostics.other_models import trials
from metrics.diagnostics.other_models.results import models_report
from metrics.judge.models import Judge, Policy
from metrics.judge.views.frame import framed, judge_page
from metrics.runs import runs, workers
from metrics.stats import phrases


class ModelsForm(forms.Form):
    policies = forms.MultipleChoiceField(
        label="Models",
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick the models to try."},
    )
    budget = forms.FloatField(required=False, label="Budget for each, in dollars (optional)")

    def __init__(self, data: Any, own: Policy, planned: RunPlan) -> None:
        super().__init__(data, initial={"policies": [own.name]})
        choices = [(each.name, _offer(each, planned)) for each in Policy.objects.order_by("name")]
        self.fields["policies"].choices = choices  # type: ignore[attr-defined]


def _offer(policy: Policy, planned: RunPlan) -> str:
    cost = policy.price_of(planned["input_tokens"], planned["output_tokens"])
    price = "no prices set" if cost is None else f"about ${phrases.amount(cost)}"
    return f"{policy.name} ({policy.model}): {price}"


@judge_page
def which_model(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    if "take" in request.POST:
        taken = trials.take(judge, request.POST["take"], member.user)
        messages.success(request, f"Version {taken.version} uses {taken.spec.policy}.")
        return redirect("judge-report", member.project.slug, taken.slug)
    try:
        own, planned = trials.check_can_try(judge), _without_reuse(judge)
    except Refused as refusal:
        return framed(request, member, judge, "models", {"refusal": str(refusal)})
    form = ModelsForm(posted(request), own, planned)
    if form.is_valid():
        with refusals_on(form), transaction.atomic():
            on = trials.on_models(judge, form.cleaned_data["policies"])
            trials.start(on.values(), member.user, form.cleaned_data["budget"])
            return redirect(request.path)
    report = models_report(judge)
    is_running = any(row["running"] for row in report["rows"])
    context = {
        "report": report,
        "form": form,
        "cases": counted(planned["cases"], "labelled answer"),
        "is_running": is_running,
        "no_worker": is_running and workers.notice(),
    }
    return framed(request, member, judge, "models", context)


def _without_reuse(judge: Judge) -> RunPlan:
    """What a model that has scored nothing would be asked."""
    cases = runs.cases_in(judge.project, trials.scope_of(judge)).values_list("key", "content")
    return plan(judge, ((None, key, content) for key, content in cases.iterator()), 1, "case")
