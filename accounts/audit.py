"""The audit trail. Every lead reads it, so a line never holds a band, a note or a score."""

from datetime import datetime

from django.db.models import QuerySet
from typing_extensions import TypedDict

from accounts.models import Event, Project, User


def record(project: Project, actor: User | None, action: str, detail: str = "") -> None:
    """Add a line, in the caller's transaction. `actor` is None for the command line."""
    Event.objects.create(project=project, actor=actor, action=action, detail=detail)


def trail(project: Project) -> QuerySet[Event]:
    return Event.objects.filter(project=project).select_related("actor").order_by("-id")


class AuditLine(TypedDict):
    at: datetime
    actor: str
    action: str
    detail: str


def describe(event: Event) -> AuditLine:
    return {
        "at": event.at,
        "actor": event.actor.email if event.actor else "the operator",
        "action": event.action,
        "detail": event.detail,
    }
