"""Deleting a project with all that belongs to it. Accounts and models are shared, so they stay."""

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Model

from accounts.models import Project
from accounts.projects import lock_project
from exchange.models import Upload
from goldsmith_core.database import forget_old_pages
from goldsmith_core.errors import Refused
from metrics.runs.models import Run


@transaction.atomic
def delete_project(project: Project, typed: str) -> str:
    """`typed` confirms it, and is the project's name or slug. Returns the outcome in words."""
    if typed.strip() not in (project.name.strip(), project.slug):
        raise Refused(f"Nothing was deleted. To confirm, type the project's name: {project.name}")
    lock_project(project)
    if run := project.runs.filter(state=Run.State.RUNNING).first():
        raise Refused(f"Run {run.number} is under way. Cancel it, or let it finish.")
    if project.uploads.filter(state=Upload.State.QUEUED).exists():
        raise Refused("A file is being imported. Let that finish.")
    # In SQL, because Django would load every row, and protects those that others refer to. The
    # database checks all references at the commit.
    with connection.cursor() as cursor:
        for model, path in reversed(_paths_to_project().items()):
            rows = model._base_manager.filter(**{path: project.pk}).values("pk")
            query, params = rows.query.sql_with_params()
            table, key = model._meta.db_table, model._meta.pk.column
            cursor.execute(f'DELETE FROM "{table}" WHERE "{key}" IN ({query})', params)
    transaction.on_commit(forget_old_pages)
    return f"Deleted {project.name}. Earlier backups and exported files still hold it."


def _paths_to_project() -> dict[type[Model], str]:
    """Each model whose rows belong to a project, after the one through which they do."""
    paths: dict[type[Model], str] = {Project: "pk"}
    models = apps.get_models(include_auto_created=True)
    while found := {
        model: f"{field.name}__{paths[parent]}"
        for model in models
        if model not in paths
        for field in model._meta.concrete_fields
        for parent in paths
        if field.related_model is parent and (parent is Project or not field.null)
    }:
        paths |= found
    return paths
