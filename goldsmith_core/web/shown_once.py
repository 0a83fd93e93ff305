"""Carrying a new secret, such as a token, across the redirect to the page that shows it.

It travels in a short-lived cookie. The session would put it in the database, in clear.
"""

from collections.abc import Callable

from django.core import signing
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

COOKIE = "goldsmith_shown_once"
SECONDS = 120

Secret = dict[str, str]


def redirect_to_show(request: HttpRequest, secret: Secret) -> HttpResponse:
    """Redirect to this same page, whose view then calls `showing`."""
    response = HttpResponseRedirect(request.path)
    response.set_cookie(
        COOKIE,
        signing.dumps(secret, salt=_salt(request)),
        max_age=SECONDS,
        path=request.path,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response


def showing(request: HttpRequest, render: Callable[[Secret | None], HttpResponse]) -> HttpResponse:
    """Render the page with the secret that waits for it, if any, and have the browser drop that."""
    if COOKIE not in request.COOKIES:
        return render(None)
    try:
        secret = signing.loads(request.COOKIES[COOKIE], salt=_salt(request), max_age=SECONDS)
    except signing.BadSignature:
        secret = None
    response = render(secret)
    response.delete_cookie(COOKIE, path=request.path, samesite="Lax")
    return response


def _salt(request: HttpRequest) -> str:
    return f"{__name__} {request.user.pk} {request.path}"
