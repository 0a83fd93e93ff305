from collections.abc import Iterator
from importlib import import_module

import click

# The last three import SciPy, which the commonest commands should not wait for.
MODULES = [
    "metrics.judge.commands",
    "metrics.runs.commands",
    "metrics.diagnostics.commands.diagnostics",
    "metrics.diagnostics.commands.improving",
    "metrics.diagnostics.commands.other_models",
]


def _commands() -> Iterator[click.Command]:
    for module in MODULES:
        yield from import_module(module).COMMANDS


class LazyJudgeGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [str(command.name) for command in _commands()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return next((command for command in _commands() if command.name == cmd_name), None)


@click.group(cls=LazyJudgeGroup)
def judge() -> None:
    """Write judges, run them, and find where they are unreliable."""
