"""Calls on disputes, rulings, reports and causes."""

from dataclasses import asdict
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView
from typing_extensions import TypedDict

from accounts.access import user_of
from accounts.endpoints import LeadView, MemberView
from adjudication import causes, disputes, queue, reports, rulings
from adjudication.feedback import LabelFeedback, describe_feedback, settled_labels
from adjudication.models import Cause
from adjudication.settling import WAYS, Settled
from goldsmith_core.web.api import Paged, paged_response, pages, returns, valid
from goldsmith_core.web.pages import or_404
from labeling.rubrics.versions import find_rubric


class DisputeFilterSerializer(serializers.Serializer[Any]):
    show = serializers.ChoiceField(list(queue.LISTS), default="open")
    rubric = serializers.CharField(required=False)
    cursor = serializers.CharField(default="", help_text="From `next`.")


class SeenSerializer(serializers.Serializer[Any]):
    seen = serializers.CharField(
        required=False,
        help_text=(
            "The `stamp` of the dispute as you read it. If it has changed since, you get 409."
        ),
    )


class ReasonSerializer(SeenSerializer):
    reason = serializers.CharField()


class AnswerSerializer(ReasonSerializer):
    band = serializers.CharField()


class RulingSerializer(ReasonSerializer):
    band = serializers.CharField(
        required=False, help_text="The final band. Optional if the cause is product."
    )
    cause = serializers.ChoiceField(Cause.values)
    owner = serializers.CharField(required=False, help_text="Who is to answer a product question.")


class ReportDecisionSerializer(serializers.Serializer[Any]):
    broken = serializers.BooleanField(
        help_text="True excludes the case; false returns it to the reviewer."
    )


class SettleSerializer(serializers.Serializer[Any]):
    how = serializers.ChoiceField(list(WAYS), default="majority")


class DisputePage(TypedDict):
    results: list[disputes.ShownDispute]
    next: str | None


class DisputeId(TypedDict):
    id: int


class MadeRuling(DisputeId, disputes.ShownRuling):
    pass


class CausesWithExamples(causes.CauseReport):
    examples: list[causes.OfferedExample]


class DecidedReport(TypedDict):
    id: int
    broken: bool


class Disputes(LeadView):
    @returns(DisputePage)
    @extend_schema(parameters=[DisputeFilterSerializer])
    def get(self, request: Request, project: str) -> Response:
        """Open disputes, those that cross the pass line first; or another of the lead's lists."""
        given, found = valid(DisputeFilterSerializer, request.query_params), self.member.project
        rubric = or_404(find_rubric, found, given["rubric"]) if "rubric" in given else None
        page = queue.read_page(found, given["show"], rubric=rubric, cursor=given["cursor"])
        following = page.next and replace_query_param(
            request.build_absolute_uri(), "cursor", page.next
        )
        rows = disputes.describe(found, page.reviews, self.member.user)
        return Response({"results": rows, "next": following})


class OneDispute(APIView):
    @returns(disputes.ShownDispute)
    def get(self, request: Request, dispute: int) -> Response:
        """A complete case, with its anonymous labels, its gold and its history."""
        lead, review = disputes.dispute_for(user_of(request), dispute)
        return Response(disputes.describe(lead.project, [review], lead.user)[0])


def decision_call(decision: str, body: type[serializers.Serializer[Any]], what: str) -> Any:
    class Decide(APIView):
        @returns(DisputeId if decision == "another-label" else MadeRuling, 201)
        @extend_schema(request=body, description=what)
        def post(self, request: Request, dispute: int) -> Response:
            lead, review = disputes.dispute_for(user_of(request), dispute)
            ruling = rulings.decide(review, lead.user, decision, valid(body, request.data))
            described = dict(disputes.describe_ruling(review, ruling)) if ruling else {}
            return Response({"id": review.pk, **described}, status=201)

    return Decide.as_view()


rule = decision_call("rule", RulingSerializer, "Rule on a case. 409 if someone ruled first.")
exclude = decision_call("exclude", ReasonSerializer, "Leave a case out of gold.")
another_label = decision_call("another-label", SeenSerializer, "Ask for one more blind label.")
answer = decision_call("answer", AnswerSerializer, "Answer a product question.")
reopen = decision_call("reopen", ReasonSerializer, "Set a ruling aside. Its history stays.")


class Settle(LeadView):
    @returns(Settled)
    @extend_schema(request=SettleSerializer)
    def post(self, request: Request, project: str, rubric: str) -> Response:
        """Settle blocking disputes by majority, or take each lone imported label as gold."""
        found = or_404(find_rubric, self.member.project, rubric)
        settle = WAYS[valid(SettleSerializer, request.data)["how"]]
        return Response(asdict(settle(found, self.member.user)))


class Causes(LeadView):
    @returns(CausesWithExamples)
    def get(self, request: Request, project: str, rubric: str) -> Response:
        """Causes by version, band pair and slice, and the boundary examples on offer."""
        found = or_404(find_rubric, self.member.project, rubric)
        offers = causes.offered_examples(found, self.member.user)
        return Response({**causes.causes_under(found.project, found.slug), "examples": offers})


class Reports(LeadView):
    @returns(Paged[reports.BrokenCaseReport])
    @pages
    def get(self, request: Request, project: str) -> Response:
        """Cases that a reviewer has reported as broken."""
        rows = reports.open_reports(self.member.project)
        return paged_response(request, rows, lambda page: list(map(reports.describe_report, page)))


class OneReport(LeadView):
    @returns(DecidedReport)
    @extend_schema(request=ReportDecisionSerializer)
    def post(self, request: Request, project: str, report: int) -> Response:
        """Decide whether a reported case is broken."""
        found = get_object_or_404(reports.reports_of(self.member.project), pk=report)
        given = valid(ReportDecisionSerializer, request.data)
        reports.decide(found, self.member.user, **given)
        return Response({"id": report, **given})


class Feedback(MemberView):
    @returns(Paged[LabelFeedback])
    @pages
    def get(self, request: Request, project: str) -> Response:
        """Your own settled cases against gold. An amendment made after this is not blind."""
        return paged_response(request, settled_labels(self.member), describe_feedback, "-id")
