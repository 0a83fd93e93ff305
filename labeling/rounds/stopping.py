"""The page on which a lead stops the labelling, to go on with the labels given so far."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Member
from accounts.pages import lead_page, page
from labeling.models.rounds import Round
from labeling.rounds.starting import stop_labelling, unfinished_rounds


@lead_page
def stop(request: HttpRequest, lead: Member) -> HttpResponse:
    if request.POST.get("state") == Round.State.CLOSED:
        stop_labelling(lead.project, lead.user)
        messages.success(request, "The labelling has stopped.")
        return redirect("home", lead.project.slug)
    rounds = unfinished_rounds(lead.project)
    context = {
        "numbers": list(rounds.values_list("number", flat=True)),
        "has_second_reviewer": rounds.filter(reviewers__gt=1, had_overlap=False).exists(),
        "has_sheets": rounds.exclude(sheets=None).exists(),
    }
    return page(request, lead, "labeling/stop.html", context)
