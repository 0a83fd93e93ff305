"""Which account an OpenID Connect identity opens. It opens only one that was invited."""

from collections.abc import Callable, Mapping
from typing import Any

from django.conf import settings
from django.db import transaction
from knox.models import AuthToken

from accounts import invitations, links
from accounts.members import clean_email
from accounts.models import Link, User
from goldsmith_core.errors import Refused


def with_userinfo(
    claims: Mapping[str, Any], ask: Callable[[], Mapping[str, Any]]
) -> dict[str, Any]:
    """Some providers, such as Okta, give the address or `email_verified` only on request."""
    if {"email", "email_verified"} <= claims.keys():
        return dict(claims)
    more = ask()
    is_same = more.get("sub") == claims["sub"] and claims.get("email") in (None, more.get("email"))
    return {**more, **claims} if is_same else dict(claims)


@transaction.atomic
def user_for(claims: Mapping[str, Any]) -> User:
    """Find the user by the provider's id for them, or by address on their first sign-in."""
    subject = f"{claims['iss']} {claims['sub']}"
    user = User.objects.filter(subject=subject).first()
    email = user.email if user else _verified_email(claims)
    for link in links.live_links().filter(purpose=Link.Purpose.INVITATION, email=email):
        invitations.accept(link)
    user = user or _bind(email, subject, str(claims.get("name", "")))
    if not user.is_active:
        raise Refused("This account is closed.")
    return user


def _verified_email(claims: Mapping[str, Any]) -> str:
    if not claims.get("email"):
        raise Refused("The provider gave no email address. It must allow the scope `email`.")
    if claims.get("email_verified") not in (True, "true") and not settings.OIDC_TRUST_EMAIL:
        raise Refused("The provider has not verified your email address.")
    return clean_email(str(claims["email"]))


def _bind(email: str, subject: str, name: str) -> User:
    user = User.objects.filter(email=email).first()
    if user is None:
        raise Refused(f"{email} has not been invited. Ask a lead of your project.")
    if user.subject and user.subject.split(" ")[0] == subject.split(" ")[0]:
        raise Refused(f"{email} belongs to someone else at the sign-on provider.")
    # A lead who saw the invitation link could have chosen this password, and made tokens with it.
    if user.has_usable_password():
        AuthToken.objects.filter(user=user).delete()
    user.set_unusable_password()
    user.subject, user.name = subject, user.name or name[:150]
    user.address_is_proven = True
    user.save()
    return user
