from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.endpoints import LeadView
from goldens import rechecks, stages
from goldens.models import Stage
from goldens.overview import datasets, metric_history, metrics_of
from goldens.release_diff import difference
from goldens.release_status import describe_release, status_of
from goldens.releases import make_release
from goldens.views import as_download, release_or_404
from goldsmith_core.web.api import valid
from goldsmith_core.web.pages import or_404
from metrics.judge.judges import find_judge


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


class GoldenDatasets(LeadView):
    @extend_schema(responses=GoldenDatasetsSerializer)
    def get(self, request: Request, project: str) -> Response:
        """How many cases have gold under each rubric. exports/?kind=gold downloads them."""
        return Response({"results": datasets(self.member.project)})


class ReleaseSerializer(serializers.Serializer[Any]):
    """What is left out stays as the last release had it."""

    reason = serializers.CharField(
        required=False, max_length=2000, help_text="For a new threshold."
    )
    application_version = serializers.CharField(required=False, allow_blank=True)
    must_pass = serializers.ListField(child=serializers.CharField(), required=False)
    merge_gate = serializers.ListField(child=serializers.CharField(), required=False)
    baseline = serializers.FloatField(required=False, allow_null=True)
    max_age_days = serializers.IntegerField(required=False)
    on_judge_error = serializers.ChoiceField(["closed", "open"], required=False)


class MoveSerializer(serializers.Serializer[Any]):
    stage = serializers.ChoiceField(Stage.values)
    reason = serializers.CharField(max_length=2000)
    every_days = serializers.IntegerField(required=False, help_text="Between re-checks.")


class AgainstSerializer(serializers.Serializer[Any]):
    against = serializers.IntegerField(required=False, help_text="Add the diff from this release.")


class Metrics(LeadView):
    def get(self, request: Request, project: str) -> Response:
        """Each judge's id, with its stage and its last release."""
        return Response({"results": metrics_of(self.member.project), "next": None})


class Metric(LeadView):
    def get(self, request: Request, project: str, judge: str) -> Response:
        """A metric's stage, releases, moves and re-checks."""
        return Response(
            metric_history(self.member.project, or_404(find_judge, self.member.project, judge).slug)
        )


class Moves(LeadView):
    @extend_schema(request=MoveSerializer, responses={201: dict})
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Move a metric to another stage."""
        metric, given = (
            or_404(find_judge, self.member.project, judge).slug,
            valid(MoveSerializer, request.data),
        )
        made = stages.move(self.member.project, metric, actor=self.member.user, **given)
        return Response(stages.describe_move(made), status=201)


class Rechecks(LeadView):
    @extend_schema(responses={202: dict})
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Score the last release's tune goldens again, to look for drift."""
        metric = or_404(find_judge, self.member.project, judge).slug
        started = rechecks.start(self.member.project, metric, self.member.user)
        return Response(rechecks.describe_recheck(started), status=202)


class Releases(LeadView):
    @extend_schema(request=ReleaseSerializer, responses={201: dict})
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Freeze the current calibration. If nothing differs, it gives the last release again."""
        found, given = (
            or_404(find_judge, self.member.project, judge),
            valid(ReleaseSerializer, request.data),
        )
        return Response(
            describe_release(make_release(found, self.member.user, **given)), status=201
        )


class OneRelease(LeadView):
    @extend_schema(parameters=[AgainstSerializer])
    def get(self, request: Request, project: str, judge: str, number: int) -> Response:
        """A release's contract, and what has changed in the project since."""
        found = release_or_404(self.member, judge, number)
        status = status_of(found)
        answer = describe_release(found, status.revoked) | {
            "contract": found.contract,
            "stale": status.changes,
        }
        if against := valid(AgainstSerializer, request.query_params).get("against"):
            other = release_or_404(self.member, judge, against)
            answer["diff"] = difference(other, found, self.member.user)
        return Response(answer)


class Download(LeadView):
    @extend_schema(responses={(200, "application/zip"): bytes})
    def get(self, request: Request, project: str, judge: str, number: int) -> HttpResponse:
        """The release's folder as a zip, the same bytes every time."""
        return as_download(release_or_404(self.member, judge, number), self.member)
