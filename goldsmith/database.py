"""Preparing the database on first use, and after an upgrade."""

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from accounts.refusals import Refused


def prepare_database() -> None:
    try:
        with FileLock(settings.HOME / "migrate.lock"):
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, skip_checks=True)
    except OperationalError as error:
        raise Refused(f"The database cannot be used: {error}") from error
