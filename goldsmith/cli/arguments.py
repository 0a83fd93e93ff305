"""The arguments and options that several commands share."""

from collections.abc import Callable
from functools import reduce, wraps
from typing import Any

import click

from accounts.models import Project
from accounts.projects import find_project
from goldsmith.cli.output import Answer, answers
from metrics.judge.judges import find_judge

Decorator = Callable[[Any], Any]

wait = click.option("--wait", is_flag=True, help="Show progress; starts a worker if none runs.")
budget = click.option("--budget", type=float, help="Stop at this many dollars.")
threshold = click.option("--threshold", type=float, help="[default: the one in use]")
against = click.option("--against", default="", help="[default: the version before]")


def together(*decorators: Decorator) -> Decorator:
    """One decorator that does what these do, written one above the other."""
    return lambda command: reduce(lambda made, decorate: decorate(made), decorators[::-1], command)


def of_a_project(command: Callable[..., Answer]) -> Callable[..., None]:
    """Give a command PROJECT, and call it with that project. Arguments after PROJECT go below."""

    @click.argument("project")
    @answers
    @wraps(command)
    def run(project: str, **options: Any) -> Answer:
        return command(find_project(project), **options)

    return run


def of_a_judge(command: Callable[..., Answer]) -> Callable[..., None]:
    """Give a command PROJECT and --judge, and call it with that judge."""

    @click.option("--judge", "reference", required=True, help="J, or J@2 for an earlier version.")
    @of_a_project
    @wraps(command)
    def run(project: Project, reference: str, **options: Any) -> Answer:
        return command(find_judge(project, reference), **options)

    return run
