"""Rules that hold for every request."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers


class SignInRequired(LoginRequiredMiddleware):
    """Every page needs a sign-in unless it says otherwise. htmx gets a 401 and no redirect, which
    it would follow and swap in over a reviewer's work."""

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        if request.headers.get("HX-Request"):
            return HttpResponse("Your sign-in has expired.", status=401, content_type="text/plain")
        return super().handle_no_permission(request, view_func)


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
    return render(request, "403.html", status=403)


def attempted_email(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Who a sign-in attempt counts against, so that changing letter case buys no more tries."""
    typed = (credentials or {}).get("username") or request.POST.get("username", "")
    return str(typed).replace("\0", "").strip().lower()[:254]
