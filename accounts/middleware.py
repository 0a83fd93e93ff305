"""Rules that hold for every request."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from accounts.submissions import NotAccepted
from goldsmith_core.web.unavailable import form_page


class SignInRequired(LoginRequiredMiddleware):
    """Every page needs a sign-in unless it says otherwise."""

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        return _to_sign_in(request)


def _to_sign_in(request: HttpRequest) -> HttpResponse:
    if request.headers.get("HX-Request"):  # it would swap a redirect in over a reviewer's work
        return HttpResponse("Your sign-in has expired.", status=401, content_type="text/plain")
    # A form's address may accept only POST, so after sign-in return to the page that had the form.
    back = urlsplit(form_page(request) or request.get_full_path())._replace(scheme="", netloc="")
    return NotAccepted(redirect_to_login(back.geturl()).url)


def never_stored(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Keep labels out of caches, and off the Back button of whoever uses the browser next."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return middleware


def no_nul(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """PostgreSQL cannot even compare with a NUL, so none may come in through an address."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return JsonResponse({"detail": "The address holds a NUL character."}, status=400)
        return get_response(request)

    return middleware


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """A form whose CSRF token fails. If the cookies have expired, the sign-in has too."""
    view = request.resolver_match and request.resolver_match.func
    if getattr(view, "login_required", True) and not request.user.is_authenticated:
        return _to_sign_in(request)
    return render(request, "403.html", {"form_page": form_page(request)}, status=403)


def attempted_email(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Who a sign-in attempt counts against, so that changing letter case buys no more tries."""
    typed = (credentials or {}).get("username") or request.POST.get("username", "")
    return str(typed).replace("\0", "").strip().lower()[:254]
