from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.endpoints import LeadView
from exchange.assess.judging import run_first_judge
from exchange.choices import rubric_with_labels
from goldsmith.status.assessment import ProjectAssessment, project_assessment
from goldsmith_core.web.api import returns, valid
from metrics.runs.progress import RunCounts, count_run
from metrics.stats.figures import plain


class AssessmentQuery(serializers.Serializer[Any]):
    rubric = serializers.CharField(default="", max_length=70)


class CriteriaSerializer(AssessmentQuery):
    criteria = serializers.CharField(default="", max_length=2000)
    policy = serializers.CharField(default="", max_length=60, help_text="By default the only one.")


class AssessmentView(LeadView):
    @returns(ProjectAssessment)
    @extend_schema(parameters=[AssessmentQuery])
    def get(self, request: Request, project: str) -> Response:
        """How each judge does against people's labels on `tune`, and the next step.

        It reports on every criterion that has labels, unless `rubric` names one.
        To assess a file, import it first with the kind `table`.
        """
        reference = valid(AssessmentQuery, request.query_params)["rubric"]
        rubric = rubric_with_labels(self.member.project, reference)
        return Response(plain(project_assessment(rubric, self.member, alone=bool(reference))))

    @returns(RunCounts, 202)
    @extend_schema(request=CriteriaSerializer)
    def post(self, request: Request, project: str) -> Response:
        """Write a judge from one sentence of criteria, and run it on the labelled `tune` cases."""
        given = valid(CriteriaSerializer, request.data)
        rubric = rubric_with_labels(self.member.project, given["rubric"])
        run = run_first_judge(rubric, given["criteria"], given["policy"], self.member.user)
        return Response(count_run(run), status=202)
