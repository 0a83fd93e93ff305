from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.endpoints import LeadView
from goldens.overview import datasets


class GoldenDatasetSerializer(serializers.Serializer[Any]):
    rubric = serializers.CharField()
    version = serializers.IntegerField()
    name = serializers.CharField()
    goldens = serializers.IntegerField()
    unanimous = serializers.IntegerField()
    ruling = serializers.IntegerField()
    majority = serializers.IntegerField()
    left_out = serializers.CharField(allow_blank=True)


class GoldenDatasetsSerializer(serializers.Serializer[Any]):
    results = GoldenDatasetSerializer(many=True)


class Goldens(LeadView):
    @extend_schema(responses=GoldenDatasetsSerializer)
    def get(self, request: Request, project: str) -> Response:
        """How many cases have gold under each rubric. exports/?kind=gold downloads them."""
        return Response({"results": datasets(self.member.project)})
