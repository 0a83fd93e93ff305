"""How pages and the API answer during an outage: 503, its cause, and when to try again."""

import logging
import sys

from django.contrib.sessions.exceptions import SessionInterrupted
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.views import defaults

from goldsmith_core.outages import outage_behind

RETRY_AFTER_SECONDS = 10

log = logging.getLogger(__name__)


def unavailable(request: HttpRequest, cause: str) -> HttpResponse:
    log.error("%s", cause)
    response: HttpResponse
    if request.path.startswith("/api/v1/"):
        response = JsonResponse({"detail": cause})
    elif request.path == "/healthz":
        response = JsonResponse({"ok": False, "why": cause})
    elif request.headers.get("HX-Request"):
        response = HttpResponse(cause, content_type="text/plain")
    else:
        # Rendered without the request, because naming who is signed in takes a query.
        context = {"cause": cause, "form_page": form_page(request)}
        response = HttpResponse(render_to_string("503.html", context))
    response.status_code = 503
    response["Retry-After"] = RETRY_AFTER_SECONDS
    return response


def form_page(request: HttpRequest) -> str | None:
    """The page that a POST was sent from, if the browser names one of ours."""
    referer = request.headers.get("Referer", "")
    if request.method == "POST" and url_has_allowed_host_and_scheme(referer, request.get_host()):
        return referer
    return None


class Outages(MiddlewareMixin):
    """Middleware that explains a database or Redis outage raised in a view."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return unavailable(request, cause) if (cause := outage_behind(error)) else None


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`, which is where an outage that middleware meets ends up."""
    if cause := outage_behind(sys.exception()):
        return unavailable(request, cause)
    return defaults.server_error(request)


class Sessions(SessionMiddleware):
    """A session is saved after its view has done the work. An outage at that point loses a notice,
    and must not report the work as failed."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        try:
            super().process_response(request, response)
        except SessionInterrupted as error:
            if not (cause := outage_behind(error)):
                raise
            log.error("A session was not saved. %s", cause)
        return response
