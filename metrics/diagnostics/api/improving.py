"""Calls on a judge's versions, on improvements, and on kinds of failure."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from accounts.endpoints import LeadView
from goldsmith_core.web.api import Paged, paged_response, pages, returns, valid
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.gold_set import gold_set_for
from metrics.calibration.scored_gold import scored_gold_of
from metrics.diagnostics import failure_kinds
from metrics.diagnostics.api.diagnostics import ThresholdQuery
from metrics.diagnostics.improving import improvements, reports
from metrics.diagnostics.improving.plans import ImprovementPlan
from metrics.diagnostics.versions import VersionsReport, versions_report
from metrics.judge.api.base import JudgeView, PageQuery, PaidSerializer, RubricView, results
from metrics.stats.figures import plain


class ImproveSerializer(PaidSerializer):
    writer = serializers.CharField(
        default="",
        max_length=60,
        help_text="The policy whose model rewrites the steps. By default the judge's.",
    )
    attempts = serializers.IntegerField(default=improvements.USUAL_ATTEMPTS)


class ImprovementActionSerializer(serializers.Serializer[Any]):
    action = serializers.ChoiceField(["cancel", "accept", "reject", "review"])
    replace = serializers.CharField(
        default="", help_text="With accept: the later version whose changes may be dropped."
    )
    reviewers = serializers.IntegerField(
        default=2, help_text="With the action review: how many new labels each case gets."
    )


class FailuresQuery(PageQuery):
    kind = serializers.CharField(default="", help_text="Only the cases of this kind.")
    untagged = serializers.BooleanField(default=False, help_text="Only those with no kind.")


class KindQuery(serializers.Serializer[Any]):
    kind = serializers.CharField()


class MergeKindsSerializer(KindQuery):
    into = serializers.CharField(help_text="Another kind, or a new name.")


class TagSerializer(serializers.Serializer[Any]):
    case = serializers.IntegerField(help_text="Its `id` in the list.")
    kinds = serializers.ListField(
        child=serializers.CharField(), max_length=failure_kinds.MOST_KINDS
    )


class ActedOnImprovement(reports.ImprovementSummary):
    round: int | None  # the fresh review, if one was opened


class FailuresPage(failure_kinds.KindsReport):
    results: list[failure_kinds.BadCase]
    next: str | None
    previous: str | None


class RubricDraft(TypedDict):
    yaml: str


class JudgeVersions(JudgeView):
    @returns(VersionsReport)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """Each version's error rates and cost on tune, and what it fixed and broke."""
        return Response(plain(versions_report(self.judge)))


class KindsMissed(JudgeView):
    @extend_schema(parameters=[ThresholdQuery])
    @returns(failure_kinds.MissedKinds)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """How many bad answers of each kind of failure the judge passes."""
        asked = valid(ThresholdQuery, request.query_params)["threshold"]
        return Response(
            plain(
                failure_kinds.missed_kinds(
                    scored_gold_of(self.judge), threshold_of(self.judge, asked)
                )
            )
        )


class Improvements(JudgeView):
    @pages
    @returns(Paged[reports.ImprovementSummary])
    def get(self, request: Request, project: str, judge: str) -> Response:
        """The improvements of every version of this judge."""
        rows = self.member.project.improvements.filter(judge__slug=self.judge.slug)
        rows = rows.select_related("judge__policy", "writer", "proposal", "accepted_as")
        return paged_response(request, rows, lambda page: list(map(reports.name_improvement, page)))

    @extend_schema(request=ImproveSerializer)
    @returns(ImprovementPlan)
    @returns(reports.ImprovementSummary, 201)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Have a model propose better steps and examples, from the judge's errors on tune."""
        given = valid(ImproveSerializer, request.data)
        dry_run, budget = given.pop("dry_run"), given.pop("budget")
        if dry_run:
            return Response(improvements.plan_improvement(self.judge, **given))
        begun = improvements.start_improvement(self.judge, self.member.user, budget=budget, **given)
        return Response(reports.name_improvement(begun), status=201)


class OneImprovement(LeadView):
    @returns(reports.ImprovementReport)
    def get(self, request: Request, project: str, number: int) -> Response:
        """Its progress, or what it found. Reading it exposes you to the cases that it names."""
        improvement = get_object_or_404(self.member.project.improvements, number=number)
        return Response(plain(reports.describe_improvement(improvement, self.member)))

    @extend_schema(request=ImprovementActionSerializer)
    @returns(ActedOnImprovement)
    def post(self, request: Request, project: str, number: int) -> Response:
        """Cancel it, accept or reject its proposal, or have the cases that it doubts relabelled."""
        improvement = get_object_or_404(self.member.project.improvements, number=number)
        given, user = valid(ImprovementActionSerializer, request.data), self.member.user
        round = None
        if given["action"] == "cancel":
            improvements.cancel(improvement, user)
        elif given["action"] == "accept":
            improvements.accept(improvement, user, replace=given["replace"])
        elif given["action"] == "reject":
            improvements.reject(improvement, user)
        else:
            opened, _ = improvements.review_doubts(improvement, user, reviewers=given["reviewers"])
            round = opened.number
        return Response(ActedOnImprovement(**reports.name_improvement(improvement), round=round))


class Failures(RubricView):
    @extend_schema(parameters=[FailuresQuery])
    @returns(FailuresPage)
    def get(self, request: Request, project: str, rubric: str) -> Response:
        """The kinds of failure, and the bad tune cases with their notes. Reading exposes you."""
        gold_set, asked = gold_set_for(self.rubric), valid(FailuresQuery, request.query_params)
        ids = failure_kinds.bad_cases(gold_set, asked["kind"], untagged=asked["untagged"])
        page = results(request, ids)
        rows = failure_kinds.describe_bad_cases(gold_set, self.member, page["results"])
        return Response({**failure_kinds.kinds_report(gold_set), **page, "results": rows})

    @extend_schema(request=TagSerializer)
    @returns(failure_kinds.KindsReport)
    def post(self, request: Request, project: str, rubric: str) -> Response:
        """Give one bad tune case exactly these kinds."""
        gold_set, given = gold_set_for(self.rubric), valid(TagSerializer, request.data)
        failure_kinds.tag(gold_set, {given["case"]: given["kinds"]}, self.member.user)
        return Response(failure_kinds.kinds_report(gold_set))


class MergeKinds(RubricView):
    @extend_schema(request=MergeKindsSerializer)
    @returns(failure_kinds.KindsReport)
    def post(self, request: Request, project: str, rubric: str) -> Response:
        """Merge one kind of failure into another, or rename it."""
        gold_set, given = gold_set_for(self.rubric), valid(MergeKindsSerializer, request.data)
        failure_kinds.merge(gold_set.rubric, given["kind"], given["into"], self.member.user)
        return Response(failure_kinds.kinds_report(gold_set))


class RubricFromKind(RubricView):
    @extend_schema(parameters=[KindQuery])
    @returns(RubricDraft)
    def get(self, request: Request, project: str, rubric: str) -> Response:
        """A draft of a rubric about one kind of failure, to edit and then add."""
        gold_set, kind = gold_set_for(self.rubric), valid(KindQuery, request.query_params)["kind"]
        return Response({"yaml": failure_kinds.rubric_from(gold_set, self.member, kind).as_yaml()})
