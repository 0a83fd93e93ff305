"""The arguments and options that the commands on a judge share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from accounts.arguments import of_a_project
from accounts.models import Project
from goldsmith_core.commands.output import Answer
from metrics.judge.judges import find_judge

wait = click.option("--wait", is_flag=True, help="Show progress; starts a worker if none runs.")
budget = click.option("--budget", type=float, help="Stop at this many dollars.")
threshold = click.option("--threshold", type=float, help="[default: the one in use]")
against = click.option("--against", default="", help="[default: the version before]")


def of_a_judge(command: Callable[..., Answer]) -> Callable[..., None]:
    """Give a command PROJECT and --judge, and call it with that judge."""

    @click.option("--judge", "reference", required=True, help="J, or J@2 for an earlier version.")
    @of_a_project
    @wraps(command)
    def run(project: Project, reference: str, **options: Any) -> Answer:
        return command(find_judge(project, reference), **options)

    return run
