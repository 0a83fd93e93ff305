"""Removing a member. It is here because they give up their cases."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from accounts.members import team
from accounts.models import Member
from accounts.pages import lead_page
from labeling.rounds.capacity import remove_member


@require_POST
@lead_page
def remove(request: HttpRequest, lead: Member, member: int) -> HttpResponse:
    leaving = get_object_or_404(team(lead.project), pk=member)
    remove_member(leaving, lead.user)
    messages.success(request, f"Removed {leaving.user.email}. Their labels stay.")
    return redirect("projects") if leaving == lead else redirect("team", lead.project.slug)
