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
    return get_object_or_404(memberships(user), project__slug=slug)


def lead_of(user: User, slug: str) -> Member:
    return get_object_or_404(memberships(user), project__slug=slug, role=Role.LEAD)


def may_create_projects(user: User) -> bool:
    return user.is_founder or memberships(user).filter(role=Role.LEAD).exists()
