"""Base classes for a project's API calls, which check who may make them."""

from typing import Any

from rest_framework.request import Request
from rest_framework.views import APIView

from accounts.access import lead_of, member_of, user_of
from accounts.models import Member


class MemberView(APIView):
    """A call on a route with `<slug:project>`, for any member. Sets `self.member`."""

    member: Member
    authorise = staticmethod(member_of)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.member = self.authorise(user_of(request), kwargs["project"])


class LeadView(MemberView):
    """The same, for leads only."""

    authorise = staticmethod(lead_of)
