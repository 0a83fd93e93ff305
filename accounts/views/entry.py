"""The pages that need no sign-in: links, signing in, and a forgotten password."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy

from accounts import invitations, links
from accounts.members import team
from accounts.models import Link, User
from accounts.sign_in.passwords import mail_reset_link
from goldsmith_core.web.pages import posted, refusals_on

BACKEND = "django.contrib.auth.backends.ModelBackend"


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That address and password do not match an account."
    }


class NewAccountForm(forms.Form):
    name = forms.CharField(
        label="Your name",
        max_length=150,
        required=False,
        widget=forms.TextInput({"autocomplete": "name"}),
    )
    password = forms.CharField(
        label="Choose a password",
        strip=False,
        max_length=1000,
        help_text="At least 10 characters.",
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class FirstLeadForm(NewAccountForm):
    email = forms.EmailField(widget=forms.EmailInput({"autocomplete": "username"}))
    field_order = ["email"]


class ForgottenForm(forms.Form):
    email = forms.EmailField(widget=forms.EmailInput({"autocomplete": "username"}))


class SignIn(auth.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs, is_set_up=invitations.anyone_can_sign_in())


class ChooseAgain(auth.PasswordResetConfirmView):
    template_name = "accounts/new_password.html"
    post_reset_login = True
    post_reset_login_backend = BACKEND
    success_url = reverse_lazy("projects")

    def form_valid(self, form: Any) -> HttpResponse:
        # A reset link goes only to the mailbox or to the operator.
        invitations.prove_address(form.user, new_owner=True)
        return super().form_valid(form)


@login_not_required
def forgotten(request: HttpRequest) -> HttpResponse:
    form = ForgottenForm(posted(request))
    if form.is_valid() and settings.EMAIL_HOST:
        mail_reset_link(form.cleaned_data["email"])
        return redirect(f"{request.path}?asked")
    context = {"form": form, "has_mail": bool(settings.EMAIL_HOST), "asked": "asked" in request.GET}
    return render(request, "accounts/forgotten.html", context)


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """A GET does not use up the link, because mail scanners and chat previews open links too."""
    link = links.find_link(secret)
    if link is None:
        return render(request, "accounts/dead_link.html", status=404)
    if link.project is None:
        return _set_up(request, link)
    if link.purpose == Link.Purpose.DEMO:
        member = team(link.project).filter(user__email=link.email).first()
        return _enter(request, member.user, link) if member else redirect("sign-in")
    return _accept(request, link)


def _enter(request: HttpRequest, user: User, link: Link) -> HttpResponse:
    login(request, user, BACKEND)
    return redirect("home", link.project.slug) if link.project else redirect("projects")


def _set_up(request: HttpRequest, link: Link) -> HttpResponse:
    form = FirstLeadForm(posted(request))
    with refusals_on(form):
        if form.is_valid():
            return _enter(request, invitations.create_first_lead(link, **form.cleaned_data), link)
    return render(request, "accounts/set_up.html", {"form": form})


def _accept(request: HttpRequest, link: Link) -> HttpResponse:
    assert link.project
    is_theirs = getattr(request.user, "email", None) == link.email
    is_new = not is_theirs and invitations.sets_password(link)
    form = (NewAccountForm if is_new else forms.Form)(posted(request))
    with refusals_on(form):
        if (is_new or is_theirs) and form.is_valid():
            return _enter(request, invitations.accept(link, **form.cleaned_data), link)
    context = {
        "form": form,
        "may_join": is_new or is_theirs,
        "invitation": {"project": link.project.name, "email": link.email, "role": link.role},
    }
    return render(request, "accounts/join.html", context)
