"""Inviting people to a project.

A lead sees the links they make, so a lead's link must never open an account that exists: they
could read that person's labels. It creates a new account, or adds the project to the account of
someone who is signed in.

The lead could also have used such a link themselves, so the account that it makes has an unproven
address. That account joins no other project until someone opens a new link. The operator's link
then lets its bearer choose a new password, as it does for an account that has none yet.
"""

from datetime import datetime

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from knox.models import AuthToken
from typing_extensions import TypedDict

from accounts import audit, links
from accounts.members import add_member, clean_email, team
from accounts.models import Link, Project, Role, User
from goldsmith_core import mail
from goldsmith_core.errors import Refused


class SentInvitation(TypedDict):
    email: str
    role: str
    mailed: bool
    invite_url: str | None


class PendingInvitation(TypedDict):
    id: int
    email: str
    role: str
    expires_at: datetime


def pending(project: Project) -> QuerySet[Link]:
    return (
        links.live_links().filter(project=project, purpose=Link.Purpose.INVITATION).order_by("id")
    )


@transaction.atomic
def invite(project: Project, email: str, role: str, actor: User | None) -> str:
    """Return a link for one person, in place of any earlier one. The operator's invitee is a
    member at once, unless their address is unproven; anyone else becomes one on accepting."""
    email = clean_email(email)
    is_member = team(project).filter(user__email=email).exists()
    if actor and is_member:
        raise Refused(f"{email} is a member already.")
    if not actor and (is_member or not User.objects.filter(email=email, address_is_proven=False)):
        add_member(project, email, role)
    pending(project).filter(email=email).update(spent=True)
    audit.record(project, actor, "invited", f"{email} as a {role}")
    return links.make_link(
        Link.Purpose.INVITATION, project=project, email=email, role=role, made_by=actor
    )


def send(project: Project, email: str, role: str, actor: User | None) -> SentInvitation:
    """Invite, and mail the link if mail is set up. A lead sees only a link that was not mailed."""
    email = clean_email(email)
    url = invite(project, email, role, actor)
    mailed = _mail(project, email, url)
    pending(project).filter(email=email).update(mailed=mailed)
    shown = None if mailed and actor else url
    return {"email": email, "role": role, "mailed": mailed, "invite_url": shown}


def describe(link: Link) -> PendingInvitation:
    return {"id": link.pk, "email": link.email, "role": link.role, "expires_at": link.expires_at}


def _mail(project: Project, email: str, url: str) -> bool:
    body = render_to_string("accounts/invitation.txt", {"project": project.name, "url": url})
    return mail.send(email, "You are invited to Goldsmith", body)


@transaction.atomic
def revoke(project: Project, link: Link, actor: User | None) -> None:
    links.spend(link)
    audit.record(project, actor, "withdrew an invitation", link.email)


def sets_password(link: Link) -> bool:
    user = User.objects.filter(email=link.email).first()
    is_unclaimed = user is not None and not (user.can_sign_in and user.address_is_proven)
    return user is None or (link.made_by_id is None and is_unclaimed)


@transaction.atomic
def accept(link: Link, *, name: str = "", password: str | None = None) -> User:
    """Join the project. Without a password, the caller has checked who is signed in."""
    assert link.project
    links.spend(link)
    if password is not None and not sets_password(link):
        raise Refused("This address has an account. Sign in, then open the link again.")
    # The operator's invitee joined when invited, and their role may have changed since.
    member = team(link.project).filter(user__email=link.email).first()
    user = (member or add_member(link.project, link.email, link.role, actor=link.made_by)).user
    if password is not None:
        _set_up(user, name, password)
    if link.proves_address:
        prove_address(user, new_owner=password is not None)
    elif password is not None:
        User.objects.filter(pk=user.pk).update(address_is_proven=False)
    audit.record(link.project, user, "accepted an invitation")
    return user


def prove_address(user: User, *, new_owner: bool) -> None:
    """A `new_owner` has replaced the password, which ends old sessions. Old tokens go too."""
    if new_owner and not user.address_is_proven:
        AuthToken.objects.filter(user=user).delete()
    user.address_is_proven = True
    user.save(update_fields=["address_is_proven"])


def set_up_link() -> str | None:
    """A link for the first lead, for as long as nobody can sign in."""
    links.withdraw(Link.Purpose.SET_UP)
    return None if anyone_can_sign_in() else links.make_link(Link.Purpose.SET_UP)


def anyone_can_sign_in() -> bool:
    return User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX, subject="").exists()


@transaction.atomic
def create_first_lead(link: Link, email: str, name: str, password: str) -> User:
    links.spend(link)
    user = User.objects.filter(email=clean_email(email)).first() or User(email=clean_email(email))
    if user.pk and user.can_sign_in:
        raise Refused("This address has an account. Sign in instead.")
    user.is_founder = user.is_operator = True
    _set_up(user, name, password)
    for project in Project.objects.filter(members=None):  # made on the command line
        add_member(project, user.email, Role.LEAD)
    return user


def _set_up(user: User, name: str, password: str) -> None:
    user.name = name or user.name
    user.set_password(password)
    user.save()
