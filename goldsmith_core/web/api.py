"""What every API call shares: validating its input, declaring its response, and paging a list."""

import json
import re
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from typing_extensions import TypedDict

from goldsmith_core.errors import Refused

Row = TypeVar("Row")
Method = TypeVar("Method", bound=Callable[..., Any])


class Paged(TypedDict, Generic[Row]):
    results: list[Row]
    next: str | None
    previous: str | None


def returns(body: Any, *statuses: int) -> Callable[[Method], Method]:
    """Declare a call's response for the OpenAPI schema, with its statuses if they are not 200.

    `body` is a type that pydantic can describe, usually a `TypedDict`; `None` for no body; or
    `bytes` for a download. The tests check every response against it.
    """

    def declare(method: Method) -> Method:
        declared = dict.fromkeys(statuses or [200], body)
        vars(method)["returns"] = declared | vars(method).get("returns", {})
        return method

    return declare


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
