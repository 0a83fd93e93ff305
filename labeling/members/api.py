"""Calls on one member. They are here because a member who leaves gives up their cases."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.endpoints import LeadView
from accounts.members import ShownMember, add_member, describe_member, team
from accounts.models import Role
from goldsmith_core.web.api import returns, valid
from labeling.rounds.capacity import remove_member


class RoleSerializer(serializers.Serializer[Any]):
    role = serializers.ChoiceField(Role.values)


class OneMember(LeadView):
    @returns(ShownMember)
    @extend_schema(request=RoleSerializer)
    def put(self, request: Request, project: str, member: int) -> Response:
        """Change a member's role."""
        found = get_object_or_404(team(self.member.project), pk=member)
        role = valid(RoleSerializer, request.data)["role"]
        changed = add_member(found.project, found.user.email, role, actor=self.member.user)
        return Response(describe_member(changed))

    @returns(None, 204)
    def delete(self, request: Request, project: str, member: int) -> Response:
        """Remove a member. Their labels stay, and the cases they held go to others."""
        remove_member(get_object_or_404(team(self.member.project), pk=member), self.member.user)
        return Response(status=204)
