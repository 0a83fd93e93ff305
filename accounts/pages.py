"""A project's pages: who may open them, and the frame with its tabs."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.http.response import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from accounts.access import lead_of, member_of, operator_in, user_of
from accounts.models import Member, User
from accounts.submissions import NotAccepted
from goldsmith_core.errors import Refused
from goldsmith_core.web.unavailable import form_page

View = Callable[..., HttpResponseBase]
# Each tab, with the pages under it by the first part of their path. A tab opens its first page.
REVIEWER_TABS = {
    "Home": {"": "Home"},
    "Desk": {"desk": "Desk"},
    "My labels": {"labels": "My labels"},
    "Feedback": {"feedback": "Feedback"},
}
LEAD_TABS = {
    "Home": {"": "Overview", "team": "Team"},
    "Data": {"cases": "Cases", "rubrics": "Rubrics"},
    "Label": {
        "rounds": "Rounds",
        "desk": "Desk",
        "disputes": "Disputes",
        "agreement": "Agreement",
        "labels": "My labels",
    },
    "Judge": {"report": "Report", "judges": "Judges"},
    "Release": {"releases": "Releases", "batches": "Batches"},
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
operator_page = _project_page(operator_in)


def way_back(request: HttpRequest, member: Member) -> str:
    return form_page(request) or reverse("home", args=[member.project.slug])


def page(
    request: HttpRequest,
    member: Member,
    template: str,
    context: Mapping[str, object],
    status: int = 200,
) -> HttpResponse:
    """Render a project's page. The context holds plain values and forms, never a model."""
    project = {"slug": member.project.slug, "name": member.project.name}
    frame = {"project": project, "is_lead": member.is_lead, "tabs": _tabs(request, member)}
    return render(request, template, {**frame, **context}, status=status)


def _tabs(request: HttpRequest, member: Member) -> list[dict[str, Any]]:
    home = reverse("home", args=[member.project.slug])
    here = request.path.removeprefix(home).split("/")[0]
    tabs = []
    leads = member.is_lead and here != "desk"  # at the desk, everyone is a reviewer
    for tab, parts in (LEAD_TABS if leads else REVIEWER_TABS).items():
        pages = [
            {"label": label, "url": f"{home}{part}/" if part else home, "current": part == here}
            for part, label in parts.items()
        ]
        tabs.append(pages[0] | {"label": tab, "current": here in parts, "pages": pages})
    return tabs


def signed_in(request: HttpRequest) -> dict[str, object]:
    """Context processor: who is signed in, as plain values."""
    user = getattr(request, "user", None)
    me = None
    if isinstance(user, User):
        me = {"name": str(user), "email": user.email, "is_operator": user.is_operator}
    return {"me": me, "single_sign_on": bool(settings.OIDC_ISSUER)}
