"""Fetch a thing and authorise the asker in one step. Hidden and missing both answer 404."""

from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet
from django.http import Http404, HttpRequest

from accounts import prepared
from accounts.models import Member, Role, User


def user_of(request: HttpRequest) -> User:
    if isinstance(request.user, AnonymousUser):
        raise Http404
    return request.user


def memberships(user: User) -> QuerySet[Member]:
    return Member.objects.filter(user=user, active=True).select_related("project", "user")


def member_of(user: User, slug: str) -> Member:
    return _as(user, _by_slug(user.pk, slug))


def member_in(user: User, project_id: int) -> Member:
    return _as(user, _by_id(user.pk, project_id))


def _as(user: User, found: list[Member]) -> Member:
    for member in found:
        member.user = user
        return member
    raise Http404


def lead_of(user: User, slug: str) -> Member:
    if (member := member_of(user, slug)).is_lead:
        return member
    raise Http404


@prepared.select
def _by_slug(user_id: int, slug: str) -> QuerySet[Member]:
    own = Member.objects.filter(user=user_id, project__slug=slug, active=True)
    return own.select_related("project")


@prepared.select
def _by_id(user_id: int, project_id: int) -> QuerySet[Member]:
    return Member.objects.filter(user=user_id, project=project_id, active=True)


def may_create_projects(user: User) -> bool:
    return user.is_founder or memberships(user).filter(role=Role.LEAD).exists()
