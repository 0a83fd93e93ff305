"""The page that says how many labels a proof takes, and opens the rounds for a budget."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Member, Project
from accounts.pages import lead_page, page
from goldsmith_core.errors import Refused
from goldsmith_core.web.pages import posted, refusals_on
from labeling.rubrics.versions import find_rubric, latest_rubrics
from metrics.judge.judges import find_judge
from metrics.report.planning.plan_wording import opened_in_words
from metrics.report.planning.plans import MOST_LABELS, Budget, make_plan, open_plan
from metrics.stats.figures import plain


class BudgetForm(forms.Form):
    amount = forms.FloatField(label="Your budget", min_value=0, max_value=MOST_LABELS)
    unit = forms.ChoiceField(label="In", choices=[("hours", "hours"), ("labels", "labels")])
    judge = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, project: Project, given: dict[str, Any]) -> None:
        if not (rubrics := [(str(r), r.spec.name) for r in latest_rubrics(project)]):
            raise Refused("Labelling needs a rubric. Write one first.")
        super().__init__({"amount": 2, "unit": "hours", "rubric": rubrics[0][0]} | given)
        self.fields["rubric"] = forms.ChoiceField(label="Criterion", choices=rubrics)
        if len(rubrics) == 1:
            self.fields["rubric"].widget = forms.HiddenInput()

    def budget(self) -> Budget:
        amount, is_hours = self.cleaned_data["amount"], self.cleaned_data["unit"] == "hours"
        return Budget(hours=amount) if is_hours else Budget(labels=int(amount))


@lead_page
def plan(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    form = BudgetForm(project, (posted(request) or request.GET).dict())
    context: dict[str, object] = {"form": form}
    with refusals_on(form):
        if form.is_valid():
            rubric, name = (
                find_rubric(project, form.cleaned_data["rubric"]),
                form.cleaned_data["judge"],
            )
            judge = find_judge(project, name) if name else None
            is_its_own = judge and judge.rubric.labels_version_id == rubric.labels_version_id
            made = make_plan(rubric, judge if is_its_own else None, form.budget())
            if request.method == "POST":
                messages.success(request, opened_in_words(open_plan(rubric, made, member.user)))
                return redirect("home", project.slug)
            context["plan"] = plain(made)
    return page(request, member, "report/plan.html", context)
