"""Running one data migration again, on rows that a test has put in the old state."""

from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader


def run_again(app, migration, function):
    """It gets the models as they were at that migration, which read the same tables."""
    then = MigrationLoader(None).project_state((app, migration)).apps
    module = import_module(f"{apps.get_app_config(app).name}.migrations.{migration}")
    getattr(module, function)(then, SimpleNamespace(connection=connection))
