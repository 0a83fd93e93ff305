"""A project's pages: who may open them, and the frame with its tabs."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.http.response import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from accounts.access import lead_of, member_of, user_of
from accounts.models import Member, User
from accounts.submissions import NotAccepted
from goldsmith_core.errors import Refused
from goldsmith_core.web.unavailable import form_page

View = Callable[..., HttpResponseBase]
# The first part of a path under a project, and its tab.
REVIEWER_TABS = {"": "Home", "desk": "Desk", "labels": "My labels", "feedback": "Feedback"}
LEAD_TABS = {
    "": "Home",
    "cases": "Cases",
    "rubrics": "Rubrics",
    "rounds": "Rounds",
    "desk": "Desk",
    "disputes": "Disputes",
    "agreement": "Agreement",
    "judges": "Judges",
    "calibration": "Calibration",
    "releases": "Releases",
    "team": "Team",
}


def _project_page(authorise: Callable[[User, str], Member]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, project: str, **kwargs: Any) -> HttpResponseBase:
            member = authorise(user_of(request), project)
            try:
                return view(request, member, **kwargs)
            except Refused as refusal:
                if request.headers.get("HX-Request"):  # htmx would replace what was typed
                    return HttpResponse(str(refusal), status=409, content_type="text/plain")
                messages.error(request, str(refusal))
                return NotAccepted(way_back(request, member))

        return guarded

    return decorate


# Turn `view(request, member, ...)` into a view for a route with `<slug:project>`. A refusal that
# the view lets through is shown on the page that the person came from.
member_page = _project_page(member_of)
lead_page = _project_page(lead_of)


def way_back(request: HttpRequest, member: Member) -> str:
    return form_page(request) or reverse("home", args=[member.project.slug])


def page(
    request: HttpRequest, member: Member, template: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    """Render a project's page. The context holds plain values and forms, never a model."""
    project = {"slug": member.project.slug, "name": member.project.name}
    frame = {"project": project, "is_lead": member.is_lead, "tabs": _tabs(request, member)}
    return render(request, template, frame | context, status=status)


def _tabs(request: HttpRequest, member: Member) -> list[dict[str, Any]]:
    home = reverse("home", args=[member.project.slug])
    here = request.path.removeprefix(home).split("/")[0]
    return [
        {"label": label, "url": f"{home}{part}/" if part else home, "current": part == here}
        for part, label in (LEAD_TABS if member.is_lead else REVIEWER_TABS).items()
    ]


def signed_in(request: HttpRequest) -> dict[str, Any]:
    """Context processor: who is signed in, as plain values."""
    user = getattr(request, "user", None)
    me = {"name": str(user), "email": user.email} if isinstance(user, User) else None
    return {"me": me, "single_sign_on": bool(settings.OIDC_ISSUER)}
