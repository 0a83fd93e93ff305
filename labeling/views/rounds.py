"""The pages for opening and changing rounds."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts.models import Member, Project
from accounts.pages import lead_page, page, way_back
from goldsmith_core.plurals import counted
from goldsmith_core.web.pages import cleaned, or_404, posted, refusals_on
from labeling.cases.batches import find_batch
from labeling.models.rounds import Round
from labeling.rounds import adjusting
from labeling.rounds.opening import MOST_REVIEWERS, add_cases, find_round, open_round
from labeling.rounds.plans import left_out, plan_addition, plan_round
from labeling.rounds.progress import describe_rounds, progress_of
from labeling.rounds.samples import record_imported_as_random
from labeling.rounds.selection import MOST_VALUES, Selection, some_slices
from labeling.rubrics.versions import find_rubric, latest_rubrics

PILOT_SIZE = 30


class SelectionForm(forms.Form):
    sample = forms.IntegerField(
        required=False, min_value=1, label="Sample size", help_text="Leave it empty for all cases."
    )
    pilot = forms.BooleanField(
        required=False,
        label="This is a pilot",
        help_text="It draws from tune alone, so reworking the rubric never touches held-out cases.",
    )
    batch = forms.ChoiceField(required=False)
    where = forms.RegexField(
        ".=",
        required=False,
        label="Only cases with",
        help_text="A slice and its value, such as language=en.",
        widget=forms.TextInput({"list": "slices"}),
        error_messages={"invalid": "Write it as slice=value."},
    )
    stratify = forms.ChoiceField(required=False, label="Share the sample equally by")

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        slices = some_slices(project)
        batches = project.batches.exclude(name="").order_by("name").values_list("name", flat=True)
        self.suggestions = [
            f"{name}={value}" for name in slices for value in slices[name][:MOST_VALUES]
        ]
        self.offer("batch", [("", "Any"), *((name, name) for name in batches)])
        self.offer("stratify", [("", "Nothing"), *((name, name) for name in slices)])

    def offer(self, name: str, choices: list[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices

    @property
    def checked(self) -> str:
        """The form's values as text. A preview sends them back, to prove what it showed."""
        return repr(self.cleaned_data)

    def is_as_previewed(self) -> bool:
        return self.data.get("checked") == self.checked

    def selection(self) -> Selection:
        given = self.cleaned_data
        name, _, value = given["where"].partition("=")
        return Selection(
            batch=given["batch"] or None,
            where={name.strip(): value.strip()} if name else {},
            sample=given["sample"],
            stratify=given["stratify"] or None,
            pilot=given.get("pilot", False),
            second_opinion=given.get("second_opinion", False),
        )


class AdditionForm(SelectionForm):
    pilot = None  # type: ignore[assignment]  # the round is a pilot or not already


class RoundForm(SelectionForm):
    rubrics = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    reviewers = forms.IntegerField(min_value=2, max_value=MOST_REVIEWERS, label="Reviewers a case")
    second_opinion = forms.BooleanField(
        required=False,
        label="Get a second opinion",
        help_text="It takes cases with a single label, and asks someone else for one blind label.",
    )
    field_order = ["rubrics", "reviewers", "sample", "pilot", "second_opinion"]


class RoundChangeForm(forms.Form):
    state = forms.ChoiceField(required=False, choices=Round.State.choices)
    reviewers = forms.IntegerField(required=False)
    offer_again = forms.BooleanField(required=False)


@lead_page
def round_list(request: HttpRequest, member: Member) -> HttpResponse:
    context = {"rounds": describe_rounds(member.project)}
    return page(request, member, "labeling/rounds.html", context)


@lead_page
def new_round(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    rubrics = latest_rubrics(project)
    if not rubrics:
        messages.warning(request, "A round needs a rubric. Write one first.")
        return redirect("rubrics", project.slug)
    second_opinion = "second_opinion" in request.GET
    first = not (second_opinion or project.rounds.exists())
    initial = {"rubrics": [str(rubrics[0])], "reviewers": 2}
    pilot = {"pilot": True, "sample": PILOT_SIZE} if first else {}
    if second_opinion:
        initial |= {"second_opinion": True, "sample": PILOT_SIZE}
    form = RoundForm(project, posted(request), initial=initial | pilot)
    form.offer("rubrics", [(str(r), f"{r.spec.name} ({r})") for r in rubrics])
    context: dict[str, Any] = {"form": form, "first": first}
    with refusals_on(form):
        if form.is_valid():
            chosen = [find_rubric(project, name) for name in form.cleaned_data["rubrics"]]
            size, selection = form.cleaned_data["reviewers"], form.selection()
            # Only a previewed selection opens, so the lead has seen which cases it leaves out.
            if "open" in request.POST and form.is_as_previewed():
                opened, _ = open_round(
                    project, chosen, member.user, reviewers=size, selection=selection
                )
                messages.success(request, f"Round {opened.number} is open.")
                return redirect("round", project.slug, opened.number)
            context["plan"] = plan_round(project, chosen, size, selection)
    return page(request, member, "labeling/round_form.html", context)


@lead_page
def one_round(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    round = or_404(find_round, member.project, number)
    adding = "add" in request.POST or "check" in request.POST
    form = AdditionForm(member.project, posted(request) if adding else None)
    context: dict[str, Any] = {"form": form, "is_pilot": round.is_pilot}
    with refusals_on(form):
        if form.is_valid():
            if "add" in request.POST and form.is_as_previewed():
                drawn = add_cases(round, form.selection(), member.user)
                added = counted(len(drawn.case_ids), "case")
                messages.success(request, f"Added {added}. {left_out(drawn.lacking)}")
                return redirect(request.path)
            context["plan"] = plan_addition(round, form.selection())
    if request.method == "POST" and not form.is_bound:
        adjusting.change_round(round, member.user, **cleaned(RoundChangeForm(request.POST)))
        messages.success(request, f"Round {number} is changed.")
        return redirect(request.path)
    return page(request, member, "labeling/round.html", context | {"round": progress_of(round)})


@lead_page
@require_POST
def imported_at_random(request: HttpRequest, member: Member) -> HttpResponse:
    rubric = find_rubric(member.project, request.POST.get("rubric", ""))
    batch = find_batch(member.project, request.POST.get("batch", ""))
    count = record_imported_as_random(rubric, batch, member.user)
    messages.success(request, f"Recorded {counted(count, 'case')} as a random sample of {batch}.")
    return redirect(way_back(request, member))
