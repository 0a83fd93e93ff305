"""The arguments and options of commands that are about a judge."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from accounts.projects import find_project
from goldsmith.cli.output import Answer, answers
from metrics.judge.judges import find_judge

wait = click.option("--wait", is_flag=True, help="Show progress; starts a worker if none runs.")
budget = click.option("--budget", type=float, help="Stop at this many dollars.")
threshold = click.option("--threshold", type=float, help="[default: the calibrated one]")
against = click.option("--against", default="", help="[default: the version before]")


def of_a_judge(command: Callable[..., Answer]) -> Callable[..., None]:
    """Give a command PROJECT and --judge, and call it with that judge."""

    @click.argument("project")
    @click.option("--judge", "reference", required=True, help="J, or J@2 for an earlier version.")
    @answers
    @wraps(command)
    def run(project: str, reference: str, **options: Any) -> Answer:
        return command(find_judge(find_project(project), reference), **options)

    return run
