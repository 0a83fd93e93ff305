"""The desk's calls."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from typing_extensions import TypedDict

from accounts.access import user_of
from accounts.endpoints import MemberView
from goldsmith_core.web.api import Paged, paged_response, pages, returns, valid
from labeling.models.rounds import Assignment
from labeling.review import desk, skipping
from labeling.review.assignment import next_assignment
from labeling.review.labels import LONGEST_NOTE, LabelChoice, save_labels


class LabelSerializer(serializers.Serializer[Any]):
    rubric = serializers.CharField()
    band = serializers.CharField(help_text="A band's name, or a 0–10 score inside it.")
    note = serializers.CharField(
        default="", allow_blank=True, allow_null=True, max_length=LONGEST_NOTE
    )
    unclear = serializers.BooleanField(default=False, help_text="The rubric is unclear here.")

    def validate_note(self, note: str | None) -> str:
        return note or ""


class ReportSerializer(serializers.Serializer[Any]):
    problem = serializers.CharField(max_length=LONGEST_NOTE)


class NoCase(TypedDict):
    id: None
    why: str


class LabelledCase(TypedDict):
    id: UUID
    labels: list[desk.OwnLabel]


class CaseWithLabels(desk.AssignedCase):
    labels: list[desk.OwnLabel]


class SavedLabel(desk.OwnLabel):
    id: UUID


class AssignmentState(TypedDict):
    id: UUID
    state: Assignment.State


def _with_labels(assignments: list[Assignment]) -> list[LabelledCase]:
    said = desk.own_labels(assignments)
    return [{"id": a.key, "labels": list(said[a.pk].values())} for a in assignments]


class Next(MemberView):
    @returns(desk.AssignedCase | NoCase)
    def post(self, request: Request, project: str) -> Response:
        """Your next case: the same one until you answer it. With none, `id` is null."""
        if assignment := next_assignment(self.member):
            return Response(desk.describe(assignment))
        return Response({"id": None, "why": desk.why_empty(self.member)})


class OwnLabels(MemberView):
    @returns(Paged[LabelledCase])
    @pages
    def get(self, request: Request, project: str) -> Response:
        """The cases that you have labelled, starting with the one that you were given last."""
        return paged_response(request, desk.labelled(self.member), _with_labels, "-id")


class OneAssignment(APIView):
    @returns(CaseWithLabels)
    def get(self, request: Request, assignment: UUID) -> Response:
        """One of your cases, with your labels on it."""
        _, own = desk.assignment_for(user_of(request), assignment)
        return Response({**desk.describe(own), **_with_labels([own])[0]})


class AssignmentLabels(APIView):
    @returns(SavedLabel, 201)
    @extend_schema(request=LabelSerializer)
    def post(self, request: Request, assignment: UUID) -> Response:
        """Label a case or amend your label. Sending the same twice stores one."""
        member, own = desk.assignment_for(user_of(request), assignment)
        given = valid(LabelSerializer, request.data)
        save_labels(member, own, [LabelChoice(**given)])
        return Response({"id": own.key, **given}, status=201)


class Defer(APIView):
    @returns(AssignmentState)
    def post(self, request: Request, assignment: UUID) -> Response:
        """Send the case to the end of your queue."""
        _, own = desk.assignment_for(user_of(request), assignment)
        skipping.defer(own)
        return Response({"id": own.key, "state": own.state})


class HandBack(APIView):
    @returns(AssignmentState)
    def post(self, request: Request, assignment: UUID) -> Response:
        """Leave a case that is outside your field to colleagues."""
        _, own = desk.assignment_for(user_of(request), assignment)
        skipping.hand_back(own)
        return Response({"id": own.key, "state": own.state})


class ReportBroken(APIView):
    @returns(AssignmentState)
    @extend_schema(request=ReportSerializer)
    def post(self, request: Request, assignment: UUID) -> Response:
        """Tell the leads that the case is broken."""
        _, own = desk.assignment_for(user_of(request), assignment)
        skipping.report(own, valid(ReportSerializer, request.data)["problem"])
        return Response({"id": own.key, "state": own.state})
