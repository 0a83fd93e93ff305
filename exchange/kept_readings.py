"""A project's answers about its files, by the files' shape."""

from typing import Any

from accounts.models import Project
from exchange.models import KeptReading


def kept(project: Project, shape: str) -> dict[str, Any]:
    """The last answers about files of this shape. Empty if there were none."""
    found = KeptReading.objects.filter(project=project, shape=shape).first()
    return dict(found.answers) if found else {}


def keep(project: Project, shape: str, answers: dict[str, Any]) -> None:
    """Keep these answers in place of any earlier ones."""
    KeptReading.objects.update_or_create(
        project=project, shape=shape, defaults={"answers": answers}
    )
