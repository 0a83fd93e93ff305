"""API tokens. django-rest-knox makes them and stores only their hashes."""

from django.db import transaction
from knox.models import AuthToken

from accounts import audit
from accounts.access import memberships
from accounts.models import User
from goldsmith_core.errors import Refused

MOST_TOKENS = 100


@transaction.atomic
def create_token(user: User, actor: User | None) -> str:
    if AuthToken.objects.filter(user=user).count() >= MOST_TOKENS:
        raise Refused(f"{user.email} has {MOST_TOKENS} tokens, the limit. Revoke one first.")
    stored, token = AuthToken.objects.create(user, expiry=None)
    _record(user, actor, "made a token", stored.token_key)
    return str(token)


@transaction.atomic
def revoke_token(user: User, start: str, actor: User | None) -> bool:
    """Revoke the token that starts with this text, and say whether there was one."""
    if not start.isalnum():
        return False
    revoked, _ = AuthToken.objects.filter(user=user, token_key=start).delete()
    if revoked:
        _record(user, actor, "revoked a token", start)
    return bool(revoked)


def tokens_of(user: User) -> list[dict[str, object]]:
    rows = AuthToken.objects.filter(user=user).order_by("created")
    return [{"start": row.token_key, "created": row.created} for row in rows]


def _record(user: User, actor: User | None, action: str, start: str) -> None:
    for member in memberships(user):
        audit.record(member.project, actor, action, f"{start[:4]}… of {user.email}")
