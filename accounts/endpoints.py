"""What every API call shares: who may make it, how its body is read, and how it pages."""

import json
import re
from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from accounts.access import lead_of, member_of, user_of
from accounts.models import Member
from accounts.refusals import Refused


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


def valid(serializer: type[Serializer[Any]], data: Any) -> dict[str, Any]:
    reader = serializer(data=data)
    if not reader.is_valid():
        # An error may quote a lone surrogate, which no response can carry.
        errors = json.dumps(reader.errors, ensure_ascii=False).encode(errors="replace")
        raise ValidationError(json.loads(errors))
    return dict(reader.validated_data)


def paged_response(
    request: Request,
    rows: QuerySet[Any],
    describe: Callable[[list[Any]], list[Any]],
    ordering: str = "id",
) -> Response:
    """`{"results", "next", "previous"}`, by a cursor on one unique column of integers."""
    paginator = CursorPagination()
    paginator.ordering = ordering
    cursor = paginator.decode_cursor(request)
    if (
        cursor
        and cursor.position is not None
        and not re.fullmatch("[0-9]{1,18}", str(cursor.position))
    ):
        raise Refused("That cursor is not one that this list gave out.")
    return paginator.get_paginated_response(
        describe(paginator.paginate_queryset(rows, request) or [])
    )


# Documents a call that answers with `paged_response`.
pages = extend_schema(parameters=[OpenApiParameter("cursor", description="From `next`.")])
