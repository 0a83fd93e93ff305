"""The project that a command names."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from accounts.projects import find_project
from goldsmith_core.commands.output import Answer, answers


def of_a_project(command: Callable[..., Answer]) -> Callable[..., None]:
    """Give a command PROJECT, and call it with that project. Arguments after PROJECT go below."""

    @click.argument("project")
    @answers
    @wraps(command)
    def run(project: str, **options: Any) -> Answer:
        return command(find_project(project), **options)

    return run
