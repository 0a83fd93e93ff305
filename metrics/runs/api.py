"""Calls on runs."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.endpoints import LeadView
from goldsmith_core.web.api import Paged, paged_response, pages, returns, valid
from metrics.calibration.scores.run_plans import RunPlan, plan_run, scope_for
from metrics.diagnostics.spending import RunReport, full_report
from metrics.judge.api.base import JudgeView, PaidSerializer
from metrics.runs import runs, workers
from metrics.runs.progress import RunCounts, count_run


class RunSerializer(PaidSerializer):
    repeats = serializers.IntegerField(default=1)
    batch = serializers.CharField(default=None, allow_null=True, max_length=100)
    split = serializers.CharField(default="", allow_blank=True, help_text="tune, held-out, monitor")
    labelled = serializers.BooleanField(default=False, help_text="Only cases that have a label.")
    sample = serializers.IntegerField(default=None, allow_null=True, help_text="Only this many.")


class RunActionSerializer(serializers.Serializer[Any]):
    action = serializers.CharField(help_text="cancel, resume or retry.")
    budget = serializers.FloatField(default=None, allow_null=True, help_text="With resume.")
    no_budget = serializers.BooleanField(
        default=False, help_text="With the action resume: remove the budget."
    )


class RunWithWorker(RunReport):
    worker_alive: bool


class NewRun(JudgeView):
    @extend_schema(request=RunSerializer)
    @returns(RunPlan)
    @returns(RunCounts, 201)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Queue a run over the cases that the judge has not scored yet."""
        given = valid(RunSerializer, request.data)
        dry_run, budget = given.pop("dry_run"), given.pop("budget")
        scope = scope_for(self.judge, **given)
        if dry_run:
            return Response(plan_run(self.judge, scope))
        run = runs.start_run(self.judge, self.member.user, scope=scope, budget=budget)
        return Response(count_run(run), status=201)


class Runs(LeadView):
    @pages
    @returns(Paged[RunCounts])
    def get(self, request: Request, project: str) -> Response:
        """Every run of every judge."""
        rows = self.member.project.runs.select_related("judge")
        return paged_response(request, rows, lambda page: list(map(count_run, page)))


class OneRun(LeadView):
    @returns(RunWithWorker)
    def get(self, request: Request, project: str, number: int) -> Response:
        """A run's progress, errors and cost."""
        run = get_object_or_404(self.member.project.runs, number=number)
        return Response(RunWithWorker(**full_report(run), worker_alive=workers.any_alive()))

    @extend_schema(request=RunActionSerializer)
    @returns(RunCounts)
    def post(self, request: Request, project: str, number: int) -> Response:
        """Cancel or resume a run, or retry where the provider gave no reply.

        The answer may be a new run, which takes over the work.
        """
        run = get_object_or_404(self.member.project.runs, number=number)
        given = valid(RunActionSerializer, request.data)
        return Response(count_run(runs.apply_action(run, actor=self.member.user, **given)))
