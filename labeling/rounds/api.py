"""Calls on rounds."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from accounts.endpoints import LeadView
from goldsmith_core.web.api import Paged, paged_response, pages, returns, valid
from goldsmith_core.web.pages import or_404
from labeling import tallies
from labeling.cases.batches import find_batch
from labeling.models.cases import Split
from labeling.models.rounds import Round
from labeling.models.rubrics import Rubric
from labeling.rounds import adjusting
from labeling.rounds.opening import add_cases, find_round
from labeling.rounds.progress import RoundProgress, RoundSummary, describe_round, progress_of
from labeling.rounds.samples import record_imported_as_random
from labeling.rounds.selection import Selection
from labeling.rubrics.versions import find_rubric
from metrics.judge.judges import find_judge
from metrics.report.planning.plan_types import LabelPlan, OpenedPlan
from metrics.report.planning.plans import Budget, make_plan, open_plan
from metrics.report.planning.previews import (
    RoundPlan,
    RoundRequest,
    plan_addition,
    plan_round,
    start_round,
)
from metrics.stats.figures import plain


class SelectionSerializer(serializers.Serializer[Any]):
    batch = serializers.CharField(required=False)
    where = serializers.DictField(
        child=serializers.CharField(), required=False, help_text="Slices."
    )
    sample = serializers.IntegerField(required=False, min_value=1, max_value=10**9)
    stratify = serializers.CharField(
        required=False, help_text="Sample equally from each value of this slice."
    )
    pilot = serializers.BooleanField(required=False, help_text="Draw from `tune` only.")
    split = serializers.ChoiceField(Split.values, required=False)


class RoundSerializer(SelectionSerializer):
    rubrics = serializers.ListField(child=serializers.CharField(), max_length=20)
    reviewers = serializers.IntegerField(default=2)
    overlap = serializers.FloatField(
        default=None,
        allow_null=True,
        help_text=(
            "Label each case once, but twice for this random share and for any called bad or "
            "unclear."
        ),
    )
    aim = serializers.CharField(default="", help_text="A judge whose scores pick `tune` cases.")
    second_opinion = serializers.BooleanField(
        required=False, help_text="Ask someone else for one blind label on cases with a single one."
    )
    dry_run = serializers.BooleanField(default=False, help_text="Give the plan; open nothing.")


class AdditionSerializer(SelectionSerializer):
    dry_run = serializers.BooleanField(default=False, help_text="Give the plan; add nothing.")


class RoundChangeSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(Round.State.values, required=False)
    reviewers = serializers.IntegerField(required=False)
    offer_again = serializers.BooleanField(required=False, help_text="Return handed-back cases.")


class BudgetSerializer(serializers.Serializer[Any]):
    rubric = serializers.CharField(max_length=70)
    judge = serializers.CharField(max_length=70, default="")
    labels = serializers.IntegerField(required=False)
    hours = serializers.FloatField(required=False)
    overlap = serializers.FloatField(required=False)


class OpenedRound(RoundPlan):
    id: int


class AddedCases(TypedDict):
    added: int
    lacking: dict[str, list[str]]


class Rounds(LeadView):
    @returns(Paged[RoundSummary])
    @pages
    def get(self, request: Request, project: str) -> Response:
        """The project's rounds."""
        totals = tallies.read(self.member.project_id)
        rows = self.member.project.rounds.prefetch_related("rubrics")
        return paged_response(request, rows, lambda page: [describe_round(r, totals) for r in page])

    @returns(RoundPlan)
    @returns(OpenedRound, 201)
    @extend_schema(request=RoundSerializer)
    def post(self, request: Request, project: str) -> Response:
        """Open a round over the cases not yet labelled under these rubrics."""
        given, found = valid(RoundSerializer, request.data), self.member.project
        rubrics = [find_rubric(found, reference) for reference in given.pop("rubrics")]
        dry_run, aim = given.pop("dry_run"), given.pop("aim")
        terms = {name: given.pop(name) for name in ("reviewers", "overlap")}
        judge = find_judge(found, aim) if aim else None
        asked = RoundRequest(rubrics, Selection(**given), aim=judge, **terms)
        if dry_run:
            return Response(plan_round(found, asked))
        opened, plan = start_round(found, asked, self.member.user)
        return Response({**plan, "id": opened.number}, status=201)


class PlanView(LeadView):
    @returns(LabelPlan)
    @extend_schema(parameters=[BudgetSerializer])
    def get(self, request: Request, project: str) -> Response:
        """What a budget of labels or hours can prove, and what a proof would take."""
        return Response(plain(self.plan(request.query_params)[1]))

    @returns(OpenedPlan, 201)
    @extend_schema(request=BudgetSerializer)
    def post(self, request: Request, project: str) -> Response:
        """Open the rounds of the plan for a budget."""
        rubric, plan = self.plan(request.data)
        opened = open_plan(rubric, plan, self.member.user)
        return Response(plain({**plan, "opened": opened}), status=201)

    def plan(self, data: Any) -> tuple[Rubric, LabelPlan]:
        given, found = valid(BudgetSerializer, data), self.member.project
        rubric, judge = find_rubric(found, given.pop("rubric")), given.pop("judge")
        return rubric, make_plan(
            rubric, find_judge(found, judge) if judge else None, Budget(**given)
        )


class OneRound(LeadView):
    @returns(RoundProgress)
    def get(self, request: Request, project: str, number: int) -> Response:
        """Progress, time left, and cases that cannot finish."""
        return Response(progress_of(or_404(find_round, self.member.project, number)))

    @returns(RoundProgress)
    @extend_schema(request=RoundChangeSerializer)
    def patch(self, request: Request, project: str, number: int) -> Response:
        """Pause, resume or close a round, or raise its number of reviewers."""
        round = or_404(find_round, self.member.project, number)
        adjusting.change_round(
            round, self.member.user, **valid(RoundChangeSerializer, request.data)
        )
        return Response(progress_of(round))


class RoundCases(LeadView):
    @returns(AddedCases | RoundPlan)
    @extend_schema(request=AdditionSerializer)
    def post(self, request: Request, project: str, number: int) -> Response:
        """Add cases to a round."""
        round = or_404(find_round, self.member.project, number)
        given = valid(AdditionSerializer, request.data)
        if given.pop("dry_run"):
            return Response(plan_addition(round, Selection(**given)))
        drawn = add_cases(round, Selection(**given), self.member.user)
        return Response({"added": len(drawn.case_ids), "lacking": drawn.lacking})


class ImportedAtRandomSerializer(serializers.Serializer[Any]):
    rubric = serializers.CharField()
    batch = serializers.CharField(allow_blank=True, default="")


class RecordedAsRandom(TypedDict):
    cases: int


class ImportedAtRandom(LeadView):
    @returns(RecordedAsRandom)
    @extend_schema(request=ImportedAtRandomSerializer)
    def post(self, request: Request, project: str) -> Response:
        """Record that a batch's cases with imported labels were drawn from it at random."""
        given, found = valid(ImportedAtRandomSerializer, request.data), self.member.project
        rubric, batch = find_rubric(found, given["rubric"]), find_batch(found, given["batch"])
        return Response({"cases": record_imported_as_random(rubric, batch, self.member.user)})
