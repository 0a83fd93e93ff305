from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from typing_extensions import TypedDict

from accounts.endpoints import LeadView
from exchange.importing.posted_cases import MOST_CASES, ReceivedCases, add_cases
from goldsmith_core.web.api import returns, valid
from labeling.cases.browse.listing import (
    CaseDetail,
    CaseListRow,
    CaseQuerySerializer,
    filters_of,
    listed,
    one_case,
)
from labeling.cases.browse.search import find


class CasePage(TypedDict):
    results: list[CaseListRow]
    next: str | None


class NewCases(serializers.Serializer[Any]):
    batch = serializers.CharField(max_length=60)
    cases = serializers.ListField(
        child=serializers.JSONField(allow_null=True),
        min_length=1,
        max_length=MOST_CASES,
        help_text="Each as in a file of cases.",
    )
    monitor = serializers.BooleanField(
        required=False, help_text="Unless given, a new batch is a monitor batch."
    )
    experiment = serializers.BooleanField(
        default=False, help_text="A monitor batch that raises no alarm and refutes no judge."
    )


class Cases(LeadView):
    @returns(CasePage)
    @extend_schema(parameters=[CaseQuerySerializer])
    def get(self, request: Request, project: str) -> Response:
        """Cases in the order they came. A page can be short: go on until `next` is null."""
        query = valid(CaseQuerySerializer, request.query_params)
        filters = filters_of(self.member.project, query)
        cases, cursor, _ = find(self.member.project, filters, query["cursor"])
        following = cursor and replace_query_param(request.build_absolute_uri(), "cursor", cursor)
        return Response({"results": listed(cases, filters, self.member), "next": following})

    @returns(ReceivedCases)
    @extend_schema(request=NewCases)
    def post(self, request: Request, project: str) -> Response:
        """Add cases to a named batch. Bad ones are named, and a repeat adds nothing."""
        given = valid(NewCases, request.data)
        return Response(add_cases(self.member.project, self.member.user, **given))


class OneCase(LeadView):
    @returns(CaseDetail)
    @extend_schema(operation_id="get_case")
    def get(self, request: Request, project: str, case: int) -> Response:
        """One case, and its state under each version of each rubric."""
        return Response(one_case(self.member, case))
