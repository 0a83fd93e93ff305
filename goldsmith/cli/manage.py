from collections.abc import Sequence

import click
from django.core.management import execute_from_command_line

from goldsmith_core.database import prepare_database

# These must see the database as it is, or need none.
UNPREPARED = {
    "check",
    "help",
    "makemigrations",
    "migrate",
    "showmigrations",
    "sqlmigrate",
    "version",
}


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: Sequence[str]) -> None:
    """Run one of Django's own commands."""
    if arguments and arguments[0] not in UNPREPARED and not arguments[0].startswith("-"):
        prepare_database()
    execute_from_command_line(["goldsmith manage", *arguments])
