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
from labeling.models.rounds import Round
from labeling.rounds import adjusting
from labeling.rounds.opening import add_cases, find_round, open_round
from labeling.rounds.plans import RoundPlan, describe_draw, plan_addition, plan_round
from labeling.rounds.progress import RoundProgress, RoundSummary, describe_round, progress_of
from labeling.rounds.samples import record_imported_as_random
from labeling.rounds.selection import Selection
from labeling.rubrics.versions import find_rubric


class SelectionSerializer(serializers.Serializer[Any]):
    batch = serializers.CharField(required=False)
    where = serializers.DictField(
        child=serializers.CharField(), required=False, help_text="Slices."
    )
    sample = serializers.IntegerField(required=False, min_value=1, max_value=10**9)
    stratify = serializers.CharField(required=False, help_text="A slice to share the sample by.")
    pilot = serializers.BooleanField(required=False, help_text="Draw from `tune` only.")


class RoundSerializer(SelectionSerializer):
    rubrics = serializers.ListField(child=serializers.CharField(), max_length=20)
    reviewers = serializers.IntegerField(default=2)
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
        size, dry_run = given.pop("reviewers"), given.pop("dry_run")
        if dry_run:
            return Response(plan_round(found, rubrics, size, Selection(**given)))
        opened, drawn = open_round(
            found, rubrics, self.member.user, reviewers=size, selection=Selection(**given)
        )
        return Response({**describe_draw(found, size, drawn), "id": opened.number}, status=201)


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
