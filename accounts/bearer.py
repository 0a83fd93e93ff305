"""Who an API call comes from, and how many calls they may make."""

from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from knox.auth import TokenAuthentication
from knox.crypto import hash_token
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.throttling import UserRateThrottle

from accounts.models import User


class BearerToken(TokenAuthentication):
    """Knox's own check also looks for expired tokens, on every call. These never expire."""

    def authenticate_credentials(self, token: bytes) -> tuple[User, Any]:
        digest = hash_token(token.decode(errors="replace"))
        for user in User.objects.filter(auth_token_set__digest=digest, is_active=True):
            return user, None
        raise AuthenticationFailed("This token is unknown, or has been revoked.")


class CallLimit(UserRateThrottle):
    # In this process's memory, so that labelling goes on while Redis is down.
    cache = LocMemCache("call-limit", {"OPTIONS": {"MAX_ENTRIES": 10_000}})


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
