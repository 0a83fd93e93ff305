"""Secret links: making them, finding them again, and spending them once."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts.models import Link
from goldsmith_core.errors import Refused
from goldsmith_core.web.address import absolute

LIFETIME = timedelta(days=7)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def make_link(purpose: Link.Purpose, **details: Any) -> str:
    secret = secrets.token_urlsafe(24)
    Link.objects.create(
        digest=_digest(secret), purpose=purpose, expires_at=timezone.now() + LIFETIME, **details
    )
    return absolute(reverse("join", args=[secret]))


def live_links() -> QuerySet[Link]:
    return Link.objects.filter(spent=False, expires_at__gt=timezone.now())


def find_link(secret: str) -> Link | None:
    return live_links().filter(digest=_digest(secret)).select_related("project").first()


def spend(link: Link) -> None:
    if not live_links().filter(pk=link.pk).update(spent=True):
        raise Refused("This link has been used. Ask for a new one.")


def withdraw(purpose: Link.Purpose) -> None:
    Link.objects.filter(purpose=purpose).update(spent=True)
