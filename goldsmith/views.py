"""The pages that look across the whole line of work."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.endpoints import MemberView
from accounts.models import Member
from accounts.pages import member_page, page
from goldsmith.line_of_work import line_of_work
from labeling.desk import workload


def _standing(member: Member) -> dict[str, Any]:
    return {
        "workload": workload(member),
        **(line_of_work(member.project) if member.is_lead else {}),
    }


@member_page
def home(request: HttpRequest, member: Member) -> HttpResponse:
    return page(request, member, "home.html", _standing(member))


class Home(MemberView):
    def get(self, request: Request, project: str) -> Response:
        """How many cases you have done and have left; for a lead, also the state of each step."""
        return Response({"slug": project, "role": self.member.role, **_standing(self.member)})
