"""Inviting a first colleague, and removing a member. Both change who labels which cases."""

from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.db.models import Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from accounts import invitations
from accounts.members import team
from accounts.models import Member, Role
from accounts.pages import lead_page, page
from goldsmith_core.web.pages import posted, refusals_on
from goldsmith_core.web.shown_once import redirect_to_show, showing
from labeling.models.rounds import Round
from labeling.rounds.capacity import remove_member
from labeling.rounds.starting import label_by_two, labelled_alone

LOOPBACK = ("localhost", "127.0.0.1", "::1")


class ColleagueForm(forms.Form):
    email = forms.EmailField(label="Their email address")
    by_two = forms.BooleanField(
        label="Both of us label every answer",
        help_text=(
            "Neither of you sees the other's labels. Those given so far are kept, but count "
            "again only once your colleague has labelled the same answers. If they do not come, "
            "choose Stop labelling on Home, and they count alone."
        ),
        initial=True,
        required=False,
    )


@lead_page
def invite_colleague(request: HttpRequest, lead: Member) -> HttpResponse:
    form = ColleagueForm(posted(request))
    if not labelled_alone(lead.project):
        del form.fields["by_two"]
    with refusals_on(form):
        if form.is_valid():
            sent = invitations.send(
                lead.project, form.cleaned_data["email"], Role.REVIEWER, lead.user
            )
            if form.cleaned_data.get("by_two"):
                label_by_two(lead.project, lead.user)
            return redirect_to_show(
                request, {"email": sent["email"], "url": sent["invite_url"] or ""}
            )

    def shown(sent: dict[str, str] | None) -> HttpResponse:
        is_local = urlsplit(sent["url"] if sent else "").hostname in LOOPBACK
        context = {"form": form, "sent": sent, "is_local": is_local}
        context["round"] = lead.project.rounds.filter(state=Round.State.OPEN).aggregate(
            n=Min("number")
        )["n"]
        return page(request, lead, "labeling/colleague.html", context)

    return showing(request, shown)


@require_POST
@lead_page
def remove(request: HttpRequest, lead: Member, member: int) -> HttpResponse:
    leaving = get_object_or_404(team(lead.project), pk=member)
    remove_member(leaving, lead.user)
    messages.success(request, f"Removed {leaving.user.email}. Their labels stay.")
    return redirect("projects") if leaving == lead else redirect("team", lead.project.slug)
