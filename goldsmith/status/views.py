"""A project's home page, and its API call."""

from django.http import HttpRequest, HttpResponse, QueryDict
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.endpoints import MemberView
from accounts.models import Member
from accounts.pages import member_page, page
from goldsmith.status.project_steps import ProjectSteps, project_steps
from goldsmith_core.web.api import returns
from labeling.review.desk import Workload, workload


class ProjectHome(ProjectSteps):
    """Only a lead gets the steps."""

    slug: str
    role: str
    workload: Workload


def _overview(member: Member, query: QueryDict) -> dict[str, object]:
    read_gold = "read_gold" in query
    steps = project_steps(member.project, member, read_gold=read_gold) if member.is_lead else {}
    return {"workload": workload(member), **steps}


@member_page
def home(request: HttpRequest, member: Member) -> HttpResponse:
    return page(request, member, "home.html", _overview(member, request.GET))


class Home(MemberView):
    @returns(ProjectHome)
    def get(self, request: Request, project: str) -> Response:
        """How many cases you have done and have left; for a lead, also the state of each step.

        Where `gold_unread` is true, ask with `?read_gold` to learn whether a check still holds.
        """
        overview = _overview(self.member, request.query_params)
        return Response({"slug": project, "role": self.member.role, **overview})
