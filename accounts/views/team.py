"""A project's members, invitations and audit trail."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from accounts import audit, invitations
from accounts.members import add_member, describe_member, team
from accounts.models import Member, Role
from accounts.pages import lead_page, page
from goldsmith_core.web.pages import cleaned, paged, posted, refusals_on
from goldsmith_core.web.shown_once import redirect_to_show, showing


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices)


class InvitationForm(RoleForm):
    email = forms.EmailField()
    field_order = ["email"]


@lead_page
def members(request: HttpRequest, lead: Member) -> HttpResponse:
    form = InvitationForm(posted(request))
    with refusals_on(form):
        if form.is_valid():
            sent = invitations.send(lead.project, actor=lead.user, **form.cleaned_data)
            if url := sent["invite_url"]:
                return redirect_to_show(request, {"email": sent["email"], "url": url})
            messages.success(request, f"The invitation is on its way to {sent['email']}.")
            return redirect(request.path)
    context = {
        "form": form,
        "members": [describe_member(member) for member in team(lead.project)],
        "invitations": [invitations.describe(link) for link in invitations.pending(lead.project)],
        "has_mail": bool(settings.EMAIL_HOST),
    }
    return showing(
        request, lambda sent: page(request, lead, "accounts/team.html", context | {"sent": sent})
    )


@require_POST
@lead_page
def set_role(request: HttpRequest, lead: Member, member: int) -> HttpResponse:
    email, role = (
        get_object_or_404(team(lead.project), pk=member).user.email,
        cleaned(RoleForm(request.POST))["role"],
    )
    add_member(lead.project, email, role, actor=lead.user)
    messages.success(request, f"{email} is a {role}.")
    return redirect("home" if member == lead.pk else "team", lead.project.slug)


@require_POST
@lead_page
def withdraw(request: HttpRequest, lead: Member, invitation: int) -> HttpResponse:
    link = get_object_or_404(invitations.pending(lead.project), pk=invitation)
    invitations.revoke(lead.project, link, lead.user)
    messages.success(request, f"The link for {link.email} no longer works.")
    return redirect("team", lead.project.slug)


@lead_page
def trail(request: HttpRequest, lead: Member) -> HttpResponse:
    events, pager = paged(request, audit.trail(lead.project))
    context = {"events": [audit.describe(event) for event in events], "pager": pager}
    return page(request, lead, "accounts/audit.html", context)
