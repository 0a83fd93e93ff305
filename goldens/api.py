from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from accounts.endpoints import LeadView
from goldens import rechecks, stages
from goldens import report_types as types
from goldens.models import JointRelease, Stage
from goldens.overview import datasets, metric_history, metrics_of
from goldens.releases.diff import difference
from goldens.releases.joint import describe_joint_release, find_joint_release, release_together
from goldens.releases.making import MOST_JUDGES, find_release, make_release
from goldens.releases.status import describe_release, release_status
from goldens.views import as_download
from goldsmith_core.errors import Refused
from goldsmith_core.web.api import returns, valid
from goldsmith_core.web.pages import or_404
from metrics.judge.api.base import JudgeView
from metrics.judge.judges import find_judge


class DatasetList(TypedDict):
    results: list[types.DatasetSummary]


class MetricList(TypedDict):
    results: list[types.MetricSummary]
    next: None


class GoldenDatasets(LeadView):
    @returns(DatasetList)
    def get(self, request: Request, project: str) -> Response:
        """How many cases have gold under each rubric. exports/?kind=gold downloads them."""
        return Response({"results": datasets(self.member.project)})


class ReleaseSerializer(serializers.Serializer[Any]):
    """Omitted fields keep their values from the last release."""

    reason = serializers.CharField(
        required=False, max_length=2000, help_text="Required if the threshold changed."
    )
    provisional = serializers.BooleanField(
        required=False, help_text="Accept what was measured of a judge that is not verified."
    )
    application_version = serializers.CharField(required=False, allow_blank=True)
    must_pass = serializers.ListField(child=serializers.CharField(), required=False)
    merge_gate = serializers.ListField(child=serializers.CharField(), required=False)
    merge_size = serializers.IntegerField(required=False, allow_null=True)
    baseline = serializers.FloatField(required=False, allow_null=True)
    max_age_days = serializers.IntegerField(required=False)
    on_judge_error = serializers.ChoiceField(["closed", "open"], required=False)


class JointReleaseSerializer(ReleaseSerializer):
    judges = serializers.ListField(
        child=serializers.CharField(), min_length=2, max_length=MOST_JUDGES
    )


class MoveSerializer(serializers.Serializer[Any]):
    stage = serializers.ChoiceField(Stage.values)
    reason = serializers.CharField(max_length=2000)
    every_days = serializers.IntegerField(required=False, help_text="Days between re-checks.")


class AgainstSerializer(serializers.Serializer[Any]):
    against = serializers.IntegerField(required=False, help_text="Add the diff from this release.")


class Metrics(LeadView):
    @returns(MetricList)
    def get(self, request: Request, project: str) -> Response:
        """Each judge's id, with its stage and its last release."""
        return Response({"results": metrics_of(self.member.project), "next": None})


class Metric(JudgeView):
    @returns(types.MetricHistory)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """A metric's stage, releases, moves and re-checks."""
        return Response(metric_history(self.member.project, self.judge.slug))


class Moves(JudgeView):
    @extend_schema(request=MoveSerializer)
    @returns(types.StageMove, 201)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Move a metric to another stage."""
        given = valid(MoveSerializer, request.data)
        made = stages.move(self.member.project, self.judge.slug, actor=self.member.user, **given)
        return Response(stages.describe_move(made), status=201)


class Rechecks(JudgeView):
    @returns(types.RecheckSummary, 202)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Score the last release's tune goldens again, to look for drift."""
        started = rechecks.start(self.member.project, self.judge.slug, self.member.user)
        return Response(rechecks.describe_recheck(started), status=202)


class Releases(JudgeView):
    @extend_schema(request=ReleaseSerializer)
    @returns(types.ReleaseSummary, 201)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Release the current calibration. If nothing has changed, returns the last release."""
        given = valid(ReleaseSerializer, request.data)
        return Response(
            describe_release(make_release(self.judge, self.member.user, **given)), status=201
        )


class JointReleases(LeadView):
    @extend_schema(request=JointReleaseSerializer)
    @returns(types.JointSummary, 201)
    def post(self, request: Request, project: str) -> Response:
        """Release several judges as one folder with one test."""
        given = valid(JointReleaseSerializer, request.data)
        judges = {find_judge(self.member.project, name) for name in given.pop("judges")}
        if len(judges) < 2:
            raise Refused("Name at least two different judges.")
        made = release_together(list(judges), self.member.user, **given)
        assert isinstance(made, JointRelease)
        return Response(describe_joint_release(made), status=201)


class JointDownload(LeadView):
    @returns(bytes)
    def get(self, request: Request, project: str, number: int) -> HttpResponse:
        """The folder of a release of several judges, as a zip."""
        return as_download(or_404(find_joint_release, self.member.project, number), self.member)


class OneRelease(LeadView):
    @extend_schema(parameters=[AgainstSerializer])
    @returns(types.ReleaseDetail)
    def get(self, request: Request, project: str, judge: str, number: int) -> Response:
        """A release's contract, and what has changed in the project since."""
        found = or_404(find_release, self.member.project, judge, number)
        status = release_status(found)
        answer: types.ReleaseDetail = {
            **describe_release(found, status),
            "contract": found.contract,
            "stale": status.changes,
        }
        if against := valid(AgainstSerializer, request.query_params).get("against"):
            other = or_404(find_release, self.member.project, judge, against)
            answer["diff"] = difference(other, found, self.member.user)
        return Response(answer)


class Download(LeadView):
    @returns(bytes)
    def get(self, request: Request, project: str, judge: str, number: int) -> HttpResponse:
        """The release's folder as a zip, the same bytes every time."""
        return as_download(or_404(find_release, self.member.project, judge, number), self.member)
