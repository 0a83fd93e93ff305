"""Who belongs to a project, and in which role."""

from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from typing_extensions import TypedDict

from accounts import audit
from accounts.models import Link, Member, Project, Role, User
from accounts.projects import lock_project
from goldsmith_core.errors import Refused


def clean_email(text: str) -> str:
    email = text.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Refused(f"{text!r} is not an email address.") from None
    if len(email) > 254:
        raise Refused("An email address has at most 254 characters.")
    return email


def find_user(email: str) -> User:
    user = User.objects.filter(email=clean_email(email)).first()
    if user is None:
        raise Refused(f"There is no user {email}. Add them with `goldsmith member add`.")
    return user


def team(project: Project) -> QuerySet[Member]:
    return project.members.filter(active=True).select_related("user").order_by("user__email")


@transaction.atomic
def add_member(
    project: Project, email: str, role: str, *, name: str = "", actor: User | None = None
) -> Member:
    """Make someone a member, or change their role. A new user has no password yet."""
    lock_project(project)
    user, _ = User.objects.get_or_create(
        email=clean_email(email), defaults={"name": name, "password": make_password(None)}
    )
    member = team(project).filter(user=user).first()
    if member and member.role == role:
        return member
    if member:
        _step_down(member)
    member, _ = Member.objects.update_or_create(
        project=project, user=user, defaults={"role": role, "active": True}
    )
    audit.record(project, actor, "set a role", f"{user.email} is a {role}")
    return member


@transaction.atomic
def deactivate(member: Member, actor: User | None) -> None:
    """End a membership. `labeling.rounds.capacity.remove_member` also frees their cases."""
    lock_project(member.project)
    _step_down(member)
    Member.objects.filter(pk=member.pk).update(active=False)
    Link.objects.filter(project=member.project, email=member.user.email).update(spent=True)
    audit.record(member.project, actor, "removed a member", member.user.email)


def _step_down(member: Member) -> None:
    if not member.is_lead:
        return
    if not team(member.project).filter(role=Role.LEAD).exclude(pk=member.pk).exists():
        raise Refused(f"{member.user.email} is the only lead. Make someone else a lead first.")
    # They have seen the links they made, and could come back in through one.
    Link.objects.filter(project=member.project, made_by=member.user).update(spent=True)


def find_member(project: Project, email: str) -> Member:
    member = team(project).filter(user__email=clean_email(email)).first()
    if member is None:
        raise Refused(f"{email} is not a member of {project.slug}.")
    return member


class ShownMember(TypedDict):
    id: int
    email: str
    name: str
    role: str


def describe_member(member: Member) -> ShownMember:
    user = member.user
    return {"id": member.pk, "email": user.email, "name": user.name, "role": member.role}


def set_operator(user: User, is_operator: bool) -> None:
    if is_operator and not user.address_is_proven:
        raise Refused(
            f"The account {user.email} was made through a link that a lead saw, so that lead may "
            "be able to sign in to it. First give its owner the link from `goldsmith reset-link "
            f"{user.email}`."
        )
    user.is_operator = is_operator
    user.save(update_fields=["is_operator"])
