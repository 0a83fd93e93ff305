"""How long a reviewer holds a case before it is offered to someone else."""

from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

LEASE = timedelta(minutes=30)


def lease_end() -> datetime:
    return timezone.now() + LEASE


def is_free() -> Q:
    """Matches the slots that nobody holds, or whose lease has run out."""
    return Q(lease_until=None) | Q(lease_until__lte=timezone.now())
