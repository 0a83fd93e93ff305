"""Fetch a thing and authorise the asker in one step. Hidden and missing both answer 404."""

from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from accounts.models import Member, Role, User


def user_of(request: HttpRequest) -> User:
    if isinstance(request.user, AnonymousUser):
        raise Http404
    return request.user


def memberships(user: User) -> QuerySet[Member]:
    return Member.objects.filter(user=user, active=True).select_related("project", "user")


def member_of(user: User, slug: str) -> Member:
    return _member(user, Member.objects.filter(project__slug=slug).select_related("project"))


def member_in(user: User, project_id: int) -> Member:
    return _member(user, Member.objects.filter(project=project_id))


def _member(user: User, members: QuerySet[Member]) -> Member:
    member = get_object_or_404(members, user=user.pk, active=True)
    member.user = user  # saves a query
    return member


def lead_of(user: User, slug: str) -> Member:
    if (member := member_of(user, slug)).is_lead:
        return member
    raise Http404


def operator_in(user: User, slug: str) -> Member:
    """A lead of the project who is also an operator of the installation."""
    if not user.is_operator:
        raise Http404
    return lead_of(user, slug)


def may_create_projects(user: User) -> bool:
    is_trusted = user.is_founder or user.is_operator
    return is_trusted or memberships(user).filter(role=Role.LEAD).exists()
