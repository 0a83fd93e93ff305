"""The pages for opening and changing rounds."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts.members import team
from accounts.models import Member
from accounts.pages import lead_page, page, way_back
from exchange.sheets.making import MOST_CASES
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from goldsmith_core.web.pages import cleaned, or_404, posted, refusals_on
from labeling.cases.batches import find_batch
from labeling.models.rounds import Round
from labeling.models.rubrics import Rubric
from labeling.rounds import adjusting
from labeling.rounds.forms import AdditionForm, RoundChangeForm, RoundForm, SecondOpinionForm
from labeling.rounds.opening import add_cases, find_round
from labeling.rounds.progress import describe_rounds, progress_of
from labeling.rounds.samples import record_imported_as_random
from labeling.rounds.second_opinions import NobodyToAsk, with_one_opinion
from labeling.rounds.selection import Selection
from labeling.rubrics.versions import find_rubric, latest_rubrics
from metrics.report.planning.aiming import USUAL_SIZE
from metrics.report.planning.previews import (
    RoundRequest,
    left_out,
    plan_addition,
    plan_round,
    start_round,
)

PILOT_SIZE = 30
ON_COMPLETE_CASES = (Round.Chosen.SECOND_OPINION, Round.Chosen.TIE_BREAK)


@lead_page
def round_list(request: HttpRequest, member: Member) -> HttpResponse:
    return page(
        request, member, "labeling/rounds.html", {"rounds": describe_rounds(member.project)}
    )


@lead_page
def new_round(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    rubrics = latest_rubrics(project)
    if not rubrics:
        messages.warning(request, "A round needs a rubric. Write one first.")
        return redirect("rubrics", project.slug)
    if "second_opinion" in request.GET:
        asked = request.GET.get("rubric")
        named = [or_404(find_rubric, project, asked)] if asked else with_one_opinion(project)
        return _second_opinion(request, member, (named or rubrics)[0].latest_wording())
    initial: dict[str, object] = {"rubrics": [str(rubrics[0])], "reviewers": 2}
    first = False
    if aim := request.GET.get("aim"):
        initial |= {"aim": aim.partition("@")[0], "sample": USUAL_SIZE, "reviewers": 1}
    elif first := not project.rounds.exists():
        alone = team(project).count() == 1
        initial |= {"pilot": True, "sample": PILOT_SIZE, "reviewers": 1 if alone else 2}
    form = RoundForm(project, posted(request), initial=initial)
    context: dict[str, object] = {"form": form, "first": first}
    with refusals_on(form):
        if form.is_valid():
            # Only a previewed selection opens, so the lead has seen which cases it leaves out.
            if "open" in request.POST and form.is_as_previewed():
                opened, _ = start_round(project, form.asked(project), member.user)
                messages.success(request, f"Round {opened.number} is open.")
                return redirect("round", project.slug, opened.number)
            context["plan"] = plan_round(project, form.asked(project))
    return page(request, member, "labeling/round_form.html", context)


def _second_opinion(request: HttpRequest, member: Member, rubric: Rubric) -> HttpResponse:
    """A refusal shows at once, in place of the form."""
    form = SecondOpinionForm(
        posted(request), initial={"sample": request.GET.get("sample", PILOT_SIZE)}
    )
    context: dict[str, object] = {"form": form, "rubric": str(rubric)}
    sample = form.cleaned_data["sample"] if form.is_valid() else PILOT_SIZE
    chosen = Selection(second_opinion=True, sample=sample, for_a_sheet="sheet" in request.GET)
    asked = RoundRequest([rubric], chosen, 2)
    try:
        if form.is_valid():
            opened, _ = start_round(member.project, asked, member.user)
            messages.success(request, f"Round {opened.number} is open.")
            return redirect("round", member.project.slug, opened.number)
        plan_round(member.project, asked)
    except Refused as refusal:
        context |= {"refusal": str(refusal), "needs_reviewer": isinstance(refusal, NobodyToAsk)}
    return page(request, member, "labeling/second_opinion.html", context)


@lead_page
def one_round(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    round = or_404(find_round, member.project, number)
    adding = "add" in request.POST or "check" in request.POST
    form = AdditionForm(member.project, posted(request) if adding else None)
    context: dict[str, object] = {"form": form, "is_pilot": round.is_pilot}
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
    progress = progress_of(round)
    has_room = progress["labels_waiting"] or round.reviewers == 1
    context["takes_sheets"] = round.state == Round.State.OPEN and has_room
    context["most_on_a_sheet"] = MOST_CASES
    context["had_single_gold"] = round.again or round.chosen in ON_COMPLETE_CASES
    return page(request, member, "labeling/round.html", context | {"round": progress})


@lead_page
@require_POST
def imported_at_random(request: HttpRequest, member: Member) -> HttpResponse:
    rubric = find_rubric(member.project, request.POST.get("rubric", ""))
    batch = find_batch(member.project, request.POST.get("batch", ""))
    count = record_imported_as_random(rubric, batch, member.user)
    messages.success(request, f"Recorded {counted(count, 'case')} as a random sample of {batch}.")
    return redirect(way_back(request, member))
