"""Every app's invariants, checked on one consistent view of the database."""

from collections.abc import Iterator
from importlib import import_module
from itertools import islice

from django.apps import apps
from django.db import IntegrityError, connection
from django.utils.module_loading import module_has_submodule

from goldsmith_core.database import snapshot

MOST_PROBLEMS = 1000


def find_problems() -> list[str]:
    with snapshot():
        return list(islice(_all_problems(), MOST_PROBLEMS))


def _all_problems() -> Iterator[str]:
    if connection.vendor == "sqlite":  # PostgreSQL lets no tool write a dangling reference
        try:
            connection.check_constraints()
        except IntegrityError as error:
            yield str(error)
            return
    for app in apps.get_app_configs():
        if app.name != "goldsmith" and module_has_submodule(app.module, "invariants"):
            yield from import_module(f"{app.name}.invariants").problems()
