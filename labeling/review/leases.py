"""How long a reviewer holds a case before it is offered to someone else."""

from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from labeling.models.rounds import Assignment

LEASE = timedelta(minutes=30)
SHEET_LEASE = timedelta(days=14)


def lease_end() -> datetime:
    return timezone.now() + LEASE


def is_free() -> Q:
    """Matches the slots that nobody holds, or whose lease has run out."""
    return Q(lease_until=None) | Q(lease_until__lte=timezone.now())


def is_put_off() -> Q:
    """Matches the assignments that a person deferred, or that were on a sheet that has expired."""
    expired = Q(state=Assignment.State.ON_SHEET, changed_at__lte=timezone.now() - SHEET_LEASE)
    return Q(state=Assignment.State.DEFERRED) | expired
