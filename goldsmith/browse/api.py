from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.endpoints import LeadView
from goldsmith.browse.listing import CaseQuerySerializer, filters_of, listed, one_case
from goldsmith.browse.search import find
from goldsmith_core.web.api import valid


class StandingSerializer(serializers.Serializer[Any]):
    state = serializers.CharField()
    cause = serializers.CharField(allow_blank=True)
    dispute = serializers.IntegerField(allow_null=True, help_text="Opens its labels and rulings.")


class RubricStandingSerializer(StandingSerializer):
    rubric = serializers.CharField()
    name = serializers.CharField()


class StoredCaseSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    case_id = serializers.CharField()
    content = serializers.DictField()
    slices = serializers.DictField(child=serializers.CharField())
    group = serializers.CharField()
    split = serializers.CharField()
    batch = serializers.CharField(allow_blank=True)


class ListedCaseSerializer(StoredCaseSerializer, StandingSerializer):
    pass


class CasePageSerializer(serializers.Serializer[Any]):
    results = ListedCaseSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class CaseDetailSerializer(StoredCaseSerializer):
    rubrics = RubricStandingSerializer(many=True)


class Cases(LeadView):
    @extend_schema(parameters=[CaseQuerySerializer], responses=CasePageSerializer)
    def get(self, request: Request, project: str) -> Response:
        """Cases in the order they came. A page can be short: go on until `next` is null."""
        query = valid(CaseQuerySerializer, request.query_params)
        filters = filters_of(self.member.project, query)
        cases, cursor = find(self.member.project, filters, query["cursor"])
        following = cursor and replace_query_param(request.build_absolute_uri(), "cursor", cursor)
        return Response({"results": listed(cases, filters.rubric), "next": following})


class OneCase(LeadView):
    @extend_schema(responses=CaseDetailSerializer, operation_id="get_case")
    def get(self, request: Request, project: str, case: int) -> Response:
        """One case, and where it stands under each version of each rubric."""
        return Response(one_case(self.member.project, case))
