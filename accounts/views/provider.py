"""The redirect to an OpenID Connect provider, and its callback. Authlib does the protocol."""

from functools import cache
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from accounts.sign_in.single_sign_on import user_for, with_userinfo
from accounts.views.entry import BACKEND
from goldsmith_core.errors import Refused


@cache
def _client(issuer: str) -> Any:
    if not issuer:
        raise Http404
    from authlib.integrations.django_client import OAuth  # slow, and most teams never need it

    return OAuth().register(
        "provider",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET,
        server_metadata_url=f"{issuer}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email profile",
            "code_challenge_method": "S256",
            "default_timeout": 10,
        },
    )


def _turned_away(request: HttpRequest, why: str) -> HttpResponse:
    messages.error(request, why)
    return redirect("sign-in")


@login_not_required
def leave(request: HttpRequest) -> HttpResponse:
    client = _client(settings.OIDC_ISSUER)
    request.session["after_sign_in"] = request.GET.get("next", "")
    try:
        return client.authorize_redirect(request, request.build_absolute_uri(reverse("sso-return")))
    except OSError:
        return _turned_away(request, "The sign-on provider cannot be reached. Try again.")


@login_not_required
def come_back(request: HttpRequest) -> HttpResponse:
    client = _client(settings.OIDC_ISSUER)
    target = request.session.pop("after_sign_in", "")
    try:
        login(request, user_for(_claims(client, request)), BACKEND)
    except Refused as refusal:
        return _turned_away(request, str(refusal))
    is_ours = target.startswith("/") and url_has_allowed_host_and_scheme(target, None)
    return redirect(target if is_ours else "projects")


def _claims(client: Any, request: HttpRequest) -> dict[str, Any]:
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    try:
        token = client.authorize_access_token(request)
        # The claims of the ID token, whose signature is checked.
        return with_userinfo(token["userinfo"], lambda: client.userinfo(token=token))
    except (AuthlibBaseError, JoseError, OSError, KeyError) as error:
        raise Refused("The provider did not confirm this sign-in. Try again.") from error
