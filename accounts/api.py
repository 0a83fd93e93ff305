"""Calls on projects, members, invitations, tokens and the audit trail."""

from datetime import datetime
from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from typing_extensions import TypedDict

from accounts import audit, invitations, tokens
from accounts.access import may_create_projects, user_of
from accounts.endpoints import LeadView
from accounts.members import ShownMember, describe_member, team
from accounts.models import Role
from accounts.projects import OwnProject, create_project, projects_of
from goldsmith_core.web.api import Paged, paged_response, pages, returns, valid


class ProjectSerializer(serializers.Serializer[Any]):
    slug = serializers.CharField()
    name = serializers.CharField(required=False)
    held_out = serializers.FloatField(default=0.5)


class InvitationSerializer(serializers.Serializer[Any]):
    email = serializers.EmailField()
    role = serializers.ChoiceField(Role.values)


class OwnProjects(TypedDict):
    results: list[OwnProject]
    next: None


class CreatedProject(TypedDict):
    slug: str
    held_out: float


class OwnToken(TypedDict):
    start: str
    created: datetime


class OwnTokens(TypedDict):
    results: list[OwnToken]
    next: None


class CreatedToken(TypedDict):
    token: str


class Projects(APIView):
    @returns(OwnProjects)
    def get(self, request: Request) -> Response:
        """Your projects, and your role in each."""
        return Response({"results": projects_of(user_of(request)), "next": None})

    @returns(CreatedProject, 201)
    @extend_schema(request=ProjectSerializer)
    def post(self, request: Request) -> Response:
        """Create a project, which you then lead."""
        if not may_create_projects(user_of(request)):
            raise PermissionDenied("Only someone who leads a project can create another.")
        made = create_project(actor=user_of(request), **valid(ProjectSerializer, request.data))
        return Response({"slug": made.slug, "held_out": made.held_out}, status=201)


class Members(LeadView):
    @returns(Paged[ShownMember])
    @pages
    def get(self, request: Request, project: str) -> Response:
        """The project's members."""
        rows = team(self.member.project)
        return paged_response(request, rows, lambda page: list(map(describe_member, page)))


class Invitations(LeadView):
    @returns(Paged[invitations.PendingInvitation])
    @pages
    def get(self, request: Request, project: str) -> Response:
        """The invitations that can still be accepted."""
        rows = invitations.pending(self.member.project)
        return paged_response(request, rows, lambda page: list(map(invitations.describe, page)))

    @returns(invitations.SentInvitation, 201)
    @extend_schema(request=InvitationSerializer)
    def post(self, request: Request, project: str) -> Response:
        """Invite someone. `invite_url` is null when the link went by mail."""
        given = valid(InvitationSerializer, request.data)
        sent = invitations.send(self.member.project, actor=self.member.user, **given)
        return Response(sent, status=201)


class OneInvitation(LeadView):
    @returns(None, 204)
    def delete(self, request: Request, project: str, invitation: int) -> Response:
        """Withdraw an invitation."""
        link = get_object_or_404(invitations.pending(self.member.project), pk=invitation)
        invitations.revoke(self.member.project, link, self.member.user)
        return Response(status=204)


class Trail(LeadView):
    @returns(Paged[audit.AuditLine])
    @pages
    def get(self, request: Request, project: str) -> Response:
        """The audit trail, the latest first."""
        rows = audit.trail(self.member.project)
        return paged_response(request, rows, lambda page: list(map(audit.describe, page)), "-id")


class Tokens(APIView):
    @returns(OwnTokens)
    def get(self, request: Request) -> Response:
        """Your tokens, each shown by its first characters."""
        return Response({"results": tokens.tokens_of(user_of(request)), "next": None})

    @returns(CreatedToken, 201)
    def post(self, request: Request) -> Response:
        """Make a token. It is shown this once."""
        user = user_of(request)
        return Response({"token": tokens.create_token(user, user)}, status=201)


class OneToken(APIView):
    @returns(None, 204)
    def delete(self, request: Request, start: str) -> Response:
        """Revoke one of your tokens."""
        if not tokens.revoke_token(user_of(request), start, user_of(request)):
            raise Http404
        return Response(status=204)
