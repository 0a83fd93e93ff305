"""Fetch a thing and authorise the asker in one step. Hidden and missing both answer 404."""

from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet
from django.http import Http404, HttpRequest

from accounts import prepared
from accounts.models import Member, Project, Role, User


def user_of(request: HttpRequest) -> User:
    if isinstance(request.user, AnonymousUser):
        raise Http404
    return request.user


def memberships(user: User) -> QuerySet[Member]:
    return Member.objects.filter(user=user, active=True).select_related("project", "user")


def member_of(user: User, slug: str) -> Member:
    for project in _project(slug):
        member = member_in(user, project.pk)
        member.project = project
        return member
    raise Http404


def member_in(user: User, project_id: int) -> Member:
    for member in _member(user.pk, project_id):
        member.user = user
        return member
    raise Http404


def lead_of(user: User, slug: str) -> Member:
    if (member := member_of(user, slug)).is_lead:
        return member
    raise Http404


@prepared.select
def _project(slug: str) -> QuerySet[Project]:
    return Project.objects.filter(slug=slug)


@prepared.select
def _member(user_id: int, project_id: int) -> QuerySet[Member]:
    return Member.objects.filter(user=user_id, project=project_id, active=True)


def may_create_projects(user: User) -> bool:
    return user.is_founder or memberships(user).filter(role=Role.LEAD).exists()
