"""Reading a project's cases or reviews in order, from any place, without passing over others."""

from typing import TypeVar

from django.db.models import Model, QuerySet

from accounts.models import Project

M = TypeVar("M", bound=Model)


def in_order(model: type[M], project: Project) -> QuerySet[M]:
    """By id, along an index that starts with the project.

    Given `project = 1 ORDER BY id`, PostgreSQL expects a match soon and walks the primary key,
    past every earlier project's rows. With `project IN (1, 0)` it uses the right index.
    """
    return model._default_manager.filter(project__in=[project.pk, 0]).order_by("project_id", "id")
