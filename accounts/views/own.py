"""A person's own projects, password and tokens."""

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import tokens
from accounts.access import may_create_projects, user_of
from accounts.projects import create_project, projects_of, slug_for
from accounts.submissions import NotAccepted
from goldsmith_core.errors import Refused
from goldsmith_core.web.pages import posted, refusals_on
from goldsmith_core.web.shown_once import redirect_to_show, showing


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=150)
    slug = forms.CharField(
        required=False, help_text="For addresses and commands. Leave it empty to use the name."
    )
    held_out = forms.FloatField(
        initial=0.5,
        label="Share of answers kept aside",
        help_text=(
            "They are kept to test the judge, and their scores stay hidden. With 0, a judge can "
            "be measured but never tested."
        ),
    )


def projects(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = ProjectForm(posted(request)) if may_create_projects(user) else None
    if form is not None and form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data
            slug = given["slug"] or slug_for(given["name"])
            made = create_project(slug, name=given["name"], held_out=given["held_out"], actor=user)
            return redirect("home", made.slug)
    return render(request, "accounts/projects.html", {"projects": projects_of(user), "form": form})


def account(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = PasswordChangeForm(user, request.POST if "old_password" in request.POST else None)
    form.fields["old_password"].widget.attrs.pop("autofocus")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed, and you are signed out elsewhere.")
        return redirect("account")
    if "revoke" in request.POST:
        tokens.revoke_token(user, request.POST["revoke"], user)
        messages.success(request, "The token is revoked.")
        return redirect("account")
    if "new_token" in request.POST:
        try:
            return redirect_to_show(request, {"token": tokens.create_token(user, user)})
        except Refused as refusal:
            messages.error(request, str(refusal))
            return NotAccepted(request.path)
    context = {
        "form": form if user.has_usable_password() else None,
        "tokens": tokens.tokens_of(user),
    }
    return showing(
        request, lambda made: render(request, "accounts/account.html", context | {"made": made})
    )
