"""Calls on judges, policies and jobs."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from accounts.access import operator_in, user_of
from accounts.endpoints import LeadView
from goldsmith_core.web.api import Paged, paged_response, pages, returns, valid
from metrics.calibration.examples import expose_to_examples
from metrics.calibration.scores import decisions
from metrics.judge import describing
from metrics.judge.api.base import JudgeView, PageQuery, RubricView, results
from metrics.judge.connecting import connect_model, ollama_models
from metrics.judge.judges import (
    JudgeCheck,
    add_judge,
    check_judge,
    first_judge,
    policy_or_only,
    read_judge_for,
)
from metrics.judge.models import Policy
from metrics.judge.pasted_keys import LONGEST_KEY
from metrics.judge.policies import PolicyDetails, describe_policy
from metrics.runs.jobs import sending
from metrics.runs.models import JudgeJob

SECONDS_WAITED = 10


class DraftSerializer(serializers.Serializer[Any]):
    definition = serializers.CharField(trim_whitespace=False, help_text="As YAML or JSON text.")


class JudgeSerializer(DraftSerializer):
    dry_run = serializers.BooleanField(default=False, help_text="Lint it; save nothing.")


class PromptSerializer(serializers.Serializer[Any]):
    case = serializers.CharField(default="", max_length=400, help_text="By default the first.")


class PolicyTestSerializer(serializers.Serializer[Any]):
    policy = serializers.CharField(max_length=60)


class OllamaSerializer(serializers.Serializer[Any]):
    base_url = serializers.CharField(default="", allow_blank=True, max_length=500)


class ConnectionSerializer(OllamaSerializer):
    name = serializers.CharField(max_length=60)
    provider = serializers.CharField(max_length=10)
    model = serializers.CharField(max_length=200)
    key = serializers.CharField(default="", write_only=True, max_length=LONGEST_KEY)
    input_price = serializers.FloatField(required=False, help_text="Dollars a million tokens.")
    output_price = serializers.FloatField(required=False)
    concurrency = serializers.IntegerField(required=False)


class FirstJudgeSerializer(serializers.Serializer[Any]):
    policy = serializers.CharField(default="", max_length=60, help_text="By default the only one.")


class DiffQuery(serializers.Serializer[Any]):
    against = serializers.CharField(default="", help_text="By default the version before.")


class AddedJudge(describing.JudgeDetails, JudgeCheck):
    pass


class JudgeWithCoverage(describing.JudgeDetails):
    coverage: decisions.ScoreCoverage


class JudgeDiff(TypedDict):
    diff: list[describing.DiffLine]


class ScoresPage(decisions.ScoreCoverage):
    results: list[decisions.ScoredCase]
    next: str | None
    previous: str | None


class Judges(LeadView):
    @pages
    @returns(Paged[describing.JudgeSummary])
    def get(self, request: Request, project: str) -> Response:
        """Every version of every judge."""
        rows = self.member.project.judges.select_related("rubric", "policy")
        return paged_response(request, rows, lambda page: list(map(describing.name_judge, page)))

    @extend_schema(request=JudgeSerializer)
    @returns(JudgeCheck)
    @returns(AddedJudge, 201)
    def post(self, request: Request, project: str) -> Response:
        """Add a judge, or a new version of it. One with criteria goes to judge-drafts/ first."""
        given = valid(JudgeSerializer, request.data)
        spec = read_judge_for(self.member.project, given["definition"], "definition")
        checked = check_judge(self.member.project, spec)
        if given["dry_run"]:
            return Response(checked)
        added = add_judge(self.member.project, spec, self.member.user)
        return Response({**describing.describe_judge(added), **checked}, status=201)


class FirstJudge(RubricView):
    @extend_schema(request=FirstJudgeSerializer)
    @returns(describing.JudgeDetails, 201)
    def post(self, request: Request, project: str, rubric: str) -> Response:
        """Make a judge from the rubric alone. No model is called."""
        policy = policy_or_only(valid(FirstJudgeSerializer, request.data)["policy"])
        judge = first_judge(self.rubric, policy, self.member.user)
        return Response(describing.describe_judge(judge), status=201)


class OneJudge(JudgeView):
    @returns(JudgeWithCoverage)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """The latest version of a judge, or an earlier one as `id@2`."""
        coverage = decisions.coverage(self.judge)
        expose_to_examples(self.member, self.judge)
        return Response({**describing.describe_judge(self.judge), "coverage": coverage})


class Diff(JudgeView):
    @extend_schema(parameters=[DiffQuery])
    @returns(JudgeDiff)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """What differs from another version."""
        old = describing.other_judge(self.judge, valid(DiffQuery, request.query_params)["against"])
        expose_to_examples(self.member, old, self.judge)
        return Response({"diff": describing.diff(old, self.judge)})


class Scores(JudgeView):
    @extend_schema(parameters=[PageQuery])
    @returns(ScoresPage)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """The open scores, errors first and then the lowest. Reading them exposes you."""
        rows = decisions.open_decisions(self.judge)
        page = results(request, rows, lambda r: decisions.with_reasons(self.member, self.judge, r))
        return Response({**decisions.coverage(self.judge), **page})


class Decisions(JudgeView):
    @returns(decisions.CaseDecisions)
    def get(self, request: Request, project: str, judge: str, case: int) -> Response:
        """Every single decision on one case. Reading them exposes you."""
        found = get_object_or_404(self.member.project.cases, pk=case)
        return Response(decisions.decisions_on(self.member, self.judge, found))


class Prompt(JudgeView):
    @extend_schema(request=PromptSerializer)
    @returns(sending.JobStatus, 200, 202)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """The exact prompt for a case, as a job. Nothing is sent to the model."""
        key = valid(PromptSerializer, request.data)["case"]
        return _awaited(sending.ask_for_prompt(self.judge, key))


class Drafts(LeadView):
    @extend_schema(request=DraftSerializer)
    @returns(sending.JobStatus, 200, 202)
    def post(self, request: Request, project: str) -> Response:
        """Have steps drafted from a definition's criteria, as a job. No judge is saved."""
        spec = read_judge_for(
            self.member.project, valid(DraftSerializer, request.data)["definition"], "definition"
        )
        return _awaited(sending.ask_for_steps(self.member.project, spec))


class Policies(LeadView):
    @pages
    @returns(Paged[PolicyDetails])
    def get(self, request: Request, project: str) -> Response:
        """The policies that the operator has set."""
        return paged_response(
            request, Policy.objects.all(), lambda p: list(map(describe_policy, p))
        )

    @extend_schema(request=ConnectionSerializer)
    @returns(PolicyDetails, 201)
    def post(self, request: Request, project: str) -> Response:
        """Add or replace a policy. Only an operator may, and never with a key's variable."""
        operator = operator_in(user_of(request), project)
        given = valid(ConnectionSerializer, request.data)
        return Response(describe_policy(connect_model(operator, given, given["key"])), status=201)


class OllamaModels(LeadView):
    authorise = staticmethod(operator_in)

    @extend_schema(request=OllamaSerializer)
    @returns(list[str])
    def post(self, request: Request, project: str) -> Response:
        """Ask an Ollama server for its models. Only an operator may."""
        return Response(ollama_models(valid(OllamaSerializer, request.data)["base_url"]))


class Trials(LeadView):
    @extend_schema(request=PolicyTestSerializer)
    @returns(sending.JobStatus, 200, 202)
    def post(self, request: Request, project: str) -> Response:
        """Test a policy with one real call, as a job."""
        name = valid(PolicyTestSerializer, request.data)["policy"]
        return _awaited(sending.ask_for_test(self.member.project, name))


class OneJob(LeadView):
    @returns(sending.JobStatus)
    def get(self, request: Request, project: str, number: int) -> Response:
        """A job that answered 202. Once `done`, it holds the answer or an `error`."""
        job = get_object_or_404(self.member.project.judge_jobs, number=number)
        return Response(sending.describe_job(job))


def _awaited(job: JudgeJob) -> Response:
    job = sending.awaited(job, SECONDS_WAITED)
    return Response(sending.describe_job(job), status=200 if job.done else 202)
